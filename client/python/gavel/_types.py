"""What goes to Gavel, what comes back, and what can go wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ._call import Call


class Actor(TypedDict, total=False):
    """The person or service on whose behalf the agent acts."""

    user: str
    scopes: Sequence[str]
    attributes: Mapping[str, Any]


class _SegmentBase(TypedDict):
    type: str
    text: str


class Segment(_SegmentBase, total=False):
    """One piece of an agent's context, with one author."""

    trust: Literal["trusted", "semi_trusted", "untrusted"]
    source: str
    data_class: str
    allowed_uses: Sequence[str]
    call: Call
    opaque: bool


class _Context(TypedDict, total=False):
    messages: Sequence[Any]
    system: Any
    segments: Sequence[Segment]
    pending_calls: Sequence[Call]
    sub_agent: bool
    incomplete: bool
    all_calls: bool
    policy: str
    actor: Actor


class Proposal(_Context, total=False):
    """All of a proposal but its call."""

    task: str
    task_id: str
    idempotency_key: str
    tool_digest: str
    offered_tools: Mapping[str, str]
    metadata: Mapping[str, Any]
    hidden_arguments: Sequence[str]


class TaskOptions(_Context, total=False):
    """All of a new task but the user's request."""

    id: str
    tools: Sequence[str]
    derive_tools: bool
    continues: str


@dataclass(frozen=True)
class Reason:
    """One cause of a verdict, fit to show the agent."""

    code: str
    message: str


@dataclass(frozen=True)
class Resolution:
    """How a review ended. After "modify", call is the one to run. reason is the analyst's, for the agent."""

    decision: Literal["approve", "deny", "modify", "expired", "withdrawn"]
    call: Call | None
    digest: str | None
    reason: str = ""


@dataclass(frozen=True)
class Verdict:
    """Gavel's answer on one call. The whole reply is in raw."""

    id: str
    verdict: Literal["APPROVED", "BLOCKED", "ESCALATE"]
    stage: str
    tainted: bool
    digest: str
    reasons: tuple[Reason, ...]
    resolution: Resolution | None
    raw: Mapping[str, Any]

    @property
    def pending(self) -> bool:
        """Whether an analyst has yet to decide."""
        return self.verdict == "ESCALATE" and self.resolution is None

    @property
    def permits(self) -> bool:
        """Whether a call may be redeemed under this verdict, expiry aside."""
        if self.verdict == "ESCALATE" and self.resolution is not None:
            return self.resolution.decision in ("approve", "modify")
        return self.verdict == "APPROVED"


@dataclass(frozen=True)
class Spotlight:
    """Untrusted text marked as data, and the sentence that explains the marks in a system prompt."""

    text: str
    instruction: str


class GavelError(Exception):
    """The base of every error that Gavel causes."""


class Unavailable(GavelError):
    """Gavel could not be reached, or did not answer in time."""


class BadReply(GavelError):
    """The answer breaks the API's contract, as a verdict on another call does."""


class Withheld(GavelError):
    """The tool did run, but its result could not be added to its task."""


class APIError(GavelError):
    """The server refused the request. hint is for the operator: frameworks hand an error's text to the agent."""

    def __init__(self, status: int, code: str, message: str, retry_after: float = 0, hint: str = "") -> None:
        super().__init__(status, code, message, retry_after, hint)
        self.status, self.code, self.message, self.retry_after, self.hint = status, code, message, retry_after, hint
        if hint:
            self.__notes__ = [hint]  # A traceback shows it.

    def __str__(self) -> str:
        return self.message


class Refused(GavelError):
    """The call was blocked, or escalated and not approved. Its text is fit to show the agent."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        if self.verdict.verdict == "BLOCKED":
            lead = "Gavel blocked this call."
        elif self.verdict.resolution is None:
            lead = f"Gavel holds this call for an analyst's review ({self.verdict.id})."
        elif self.verdict.resolution.decision == "expired":
            lead = "Gavel escalated this call, and no analyst answered in time."
        elif self.verdict.resolution.decision == "withdrawn":
            lead = "This call was withdrawn before an analyst answered."
        elif self.verdict.resolution.reason:
            return f"An analyst denied this call: {self.verdict.resolution.reason}"
        else:
            lead = "An analyst denied this call."
        return " ".join([lead, *(reason.message for reason in self.verdict.reasons)])
