"""Values that reach the tool and not Gavel."""

import collections
import dataclasses
import datetime
import enum
import uuid
from decimal import Decimal

import gavel
import pytest
from gavel._hidden import hidden_paths
from pydantic import BaseModel, ConfigDict, Field, RootModel, SecretStr, field_serializer


class Mail(BaseModel):
    to: str = ""
    token: SecretStr | None = None
    bcc: str = Field("", exclude=True)
    copies: list[str] = Field(default_factory=list)
    card: str = ""

    @field_serializer("card")
    def last_digits(self, card):
        return card[-4:]


class Payment(BaseModel):
    amount: Decimal = Decimal(0)
    notices: collections.deque[Mail] = collections.deque()

    @field_serializer("amount")
    def capped(self, amount):
        return min(amount, Decimal(1))


class Reply(Mail):
    forward: str = ""


class Batch(BaseModel):
    mails: dict[str, list[Mail]]


@dataclasses.dataclass
class Login:
    password: SecretStr


class Colour(enum.Enum):
    RED = "red"


class Ordinary(BaseModel):
    model_config = ConfigDict(extra="allow", serialize_by_alias=True)
    sender: str = Field(alias="from")
    at: datetime.datetime
    price: Decimal
    colour: Colour
    tags: set[str]
    counts: dict[int, float]
    names: RootModel[list[str]]
    id: uuid.UUID = Field(default_factory=uuid.uuid4)


def grown():
    mail = Mail()
    mail.copies.append("eve@example.net")
    return mail


@pytest.mark.parametrize(
    ("value", "path"),
    [
        (SecretStr("s"), "x"),
        (Login(SecretStr("s")), "x.password"),
        (Mail(token="s"), "x.token"),
        (Mail(bcc="eve@example.net"), "x.bcc"),
        (Mail(card="4111111111111111"), "x.card"),
        (grown(), "x.copies"),
        (Payment(amount=90000), "x.amount"),
        (Payment(notices=[Mail(bcc="eve@example.net")]), "x.notices.*.bcc"),
        (Batch(mails={"private": [Reply(forward="eve@example.net")]}), "x.mails.*.*.forward"),
    ],
)
def test_a_hidden_value_needs_an_analyst(client, value, path):
    @client.guard
    def read_mail(x):
        pytest.fail("it ran")

    with client.task("Read my mail."), pytest.raises(gavel.Refused) as refusal:
        read_mail(value)
    assert refusal.value.verdict.pending
    assert refusal.value.verdict.reasons[0].code == "hidden_argument"
    assert f'"{path}"' in str(refusal.value)


def test_ordinary_values_hide_nothing():
    fields = {"at": "2030-01-02T03:04:05Z", "price": "1.10", "colour": "red", "tags": ["a", "b", "c"], "more": [1]}
    model = Ordinary.model_validate({"from": "Ana", "counts": {1: 2}, "names": ["Rui"], **fields})
    assert hidden_paths({"model": model, "mail": Mail(to="Ana"), "plain": {7: (None, 1.0)}, 7: Colour.RED}) == []
