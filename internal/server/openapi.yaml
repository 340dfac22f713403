openapi: 3.1.0
info:
  title: Gavel
  version: "1"
  description: Judges AI agents' tool calls before they run. A body holds up to 8 MiB, and unknown fields are refused.
security:
  - key: []
paths:
  /v1/proposals:
    post:
      operationId: submit
      summary: Propose a call (pipeline)
      parameters:
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/hints"
        - {name: redeem, in: query, schema: {type: boolean}, description: Redeem an approval by rule at once. Any verdict that does not then say "redeemed" must be redeemed as usual.}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Proposal"}}}
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        "202": {$ref: "#/components/responses/Open"}
        default: {$ref: "#/components/responses/Error"}
  /v1/proposals/batch:
    post:
      operationId: submitBatch
      summary: Propose up to 1,000 calls, each judged alone (pipeline)
      parameters: [{$ref: "#/components/parameters/wait"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/hints"}]
      requestBody:
        required: true
        description: A JSON array, or JSON Lines.
        content:
          application/json:
            schema: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/Proposal"}}
      responses:
        "200":
          description: For each proposal in order, its verdict, its id while it is open, or why it was refused.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results:
                    type: array
                    items:
                      anyOf:
                        - $ref: "#/components/schemas/Verdict"
                        - $ref: "#/components/schemas/Reference"
                        - $ref: "#/components/schemas/Error"
        default: {$ref: "#/components/responses/Error"}
  /v1/proposals/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: awaitVerdict
      summary: Get a proposal's verdict
      parameters: [{$ref: "#/components/parameters/wait"}, {$ref: "#/components/parameters/until"}, {$ref: "#/components/parameters/hints"}]
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        "202": {$ref: "#/components/responses/Open"}
        default: {$ref: "#/components/responses/Error"}
  /v1/proposals/{id}/review:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: review
      summary: Close an escalation (analyst, owner)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Review"}}}
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        default: {$ref: "#/components/responses/Error"}
  /v1/proposals/{id}/redeem:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: redeem
      summary: Spend an approval, once, on the approved call (pipeline)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Claim"}}}
      responses:
        "200":
          description: The call may run.
          content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/proposals/{id}/withdraw:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: withdraw
      summary: Take back an open proposal, an open case or an unused approval (pipeline)
      responses:
        "200": {$ref: "#/components/responses/Verdict"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks:
    post:
      operationId: openTask
      summary: Open a task, whose context the server holds (pipeline)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}
      responses:
        "200":
          description: The task is open.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reference"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    delete:
      operationId: closeTask
      summary: Close a task, erase its context and withdraw its cases (pipeline)
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/tasks/{id}/segments:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: appendTask
      summary: Add what the agent has read to a task (pipeline)
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Context", unevaluatedProperties: false}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/key:
    get:
      operationId: describeKey
      summary: Check the caller's own key
      responses:
        "200":
          description: The key is valid.
          content:
            application/json:
              schema:
                type: object
                required: [id, role, tenant]
                properties: {id: {type: string}, role: {type: string}, tenant: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/spotlight:
    post:
      operationId: spotlight
      summary: Mark untrusted text as data for your own prompt
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                text: {type: string}
                mode: {type: string, enum: [delimit, datamark, encode], default: delimit}
      responses:
        "200":
          description: The marked text, and the sentences that explain the marks in a system prompt.
          content:
            application/json:
              schema:
                type: object
                required: [text, instruction]
                properties: {text: {type: string}, instruction: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cases:
    get:
      operationId: listCases
      summary: List the open escalations, those with the least time left first (analyst, owner)
      parameters:
        - {name: q, in: query, schema: {type: string}}
        - {name: effect, in: query, schema: {type: string}}
        - {name: policy, in: query, schema: {type: string}}
        - {name: claim, in: query, schema: {type: string, enum: [mine, none]}}
        - {name: group, in: query, schema: {type: string, description: "The key of one of a queue's groups."}}
        - {name: offset, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Queue"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cases/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getCase
      summary: Get a case, with its context while it is open or captured (analyst, owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Case"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cases/{id}/claim:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: claimCase
      summary: Tell other analysts that you are working on a case (analyst, owner)
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: releaseCase
      summary: Give up a claim (analyst, owner)
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}
  /v1/audit:
    get:
      operationId: searchAudit
      summary: Search the audit log (analyst, owner)
      parameters:
        - {name: q, in: query, schema: {type: string}}
        - {name: kind, in: query, schema: {type: string}}
        - {name: subject, in: query, schema: {type: string}}
        - {name: actor, in: query, schema: {type: string, description: "A key's id or name."}}
        - {name: outcome, in: query, schema: {type: string, description: "Verdicts or reviews' outcomes, with commas between."}}
        - {name: tool, in: query, schema: {type: string}}
        - {name: reason, in: query, schema: {type: string}}
        - {name: rule, in: query, schema: {type: string}}
        - {name: task, in: query, schema: {type: string}}
        - {name: policy, in: query, schema: {type: string, description: "A name, or name@version."}}
        - {name: stage, in: query, schema: {type: string}}
        - {name: sign, in: query, schema: {type: string, enum: [tainted, injection]}}
        - {name: since, in: query, schema: {type: string, description: "A time, a date or an age such as 7d."}}
        - {name: until, in: query, schema: {type: string}}
        - {name: order, in: query, schema: {type: string, enum: [newest, oldest]}}
        - {name: cursor, in: query, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/proposals/{id}/explanation:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: explain
      summary: Learn how a verdict came about (analyst, owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/proposals/{id}/test:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: saveTest
      summary: Turn a case whose context is held into a policy test (analyst, owner)
      parameters:
        - {name: expect, in: query, schema: {$ref: "#/components/schemas/Decision"}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/SavedTest"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies:
    get:
      operationId: listPolicies
      summary: List the policies and the versions in use (analyst, owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/PolicyList"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: pushPolicy
      summary: Store a version, if its tests pass (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Push"}}}}
      responses:
        "200": {description: It was stored already., content: {application/json: {schema: {$ref: "#/components/schemas/Pushed"}}}}
        "201": {description: Stored., content: {application/json: {schema: {$ref: "#/components/schemas/Pushed"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies/{name}/versions:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: listVersions
      summary: List a policy's versions (analyst, owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/VersionList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies/{name}/versions/{version}:
    parameters: [{$ref: "#/components/parameters/name"}, {$ref: "#/components/parameters/version"}]
    get:
      operationId: getVersion
      summary: Get a version with its files (analyst, owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies/{name}/diff:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: diffVersions
      summary: Compare two versions (analyst, owner)
      parameters:
        - {name: from, in: query, schema: {type: string}}
        - {name: to, in: query, schema: {type: string}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies/{name}/active:
    parameters: [{$ref: "#/components/parameters/name"}]
    put:
      operationId: activate
      summary: Activate a version (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VersionChoice"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/PolicyStatus"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies/{name}/rollback:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: rollBack
      summary: Activate the previous version (owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/PolicyStatus"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policies/{name}/shadow:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getShadow
      summary: List where a shadow version has disagreed (analyst, owner)
      parameters:
        - {name: version, in: query, schema: {type: string}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: startShadow
      summary: Run a version in shadow (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VersionChoice"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/PolicyStatus"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: stopShadow
      summary: End the shadow run (owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/PolicyStatus"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policy/schema:
    get:
      operationId: getPolicySchema
      summary: Get the JSON Schema of policy.yaml
      parameters:
        - {name: tests, in: query, schema: {type: string, description: "If present, that of a test file instead."}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policy/draft:
    post:
      operationId: draftPolicy
      summary: Draft a policy from a tool list (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Drafted"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policy/accept:
    post:
      operationId: acceptTools
      summary: Pin tools' new definitions in a policy's files (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Acceptance"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policy/lint:
    post:
      operationId: lintPolicy
      summary: List a policy's faults (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Folder"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Problems"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policy/test:
    post:
      operationId: testPolicy
      summary: Run a policy's tests (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Folder"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/TestReport"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policy/replay:
    post:
      operationId: replayPolicy
      summary: List the verdicts that a candidate would flip (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Replay"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/policy/suggest:
    post:
      operationId: suggestRules
      summary: Propose rules from the tenant's verdicts, and change nothing (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Suggest"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Suggestions"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/capture:
    get:
      operationId: getCapture
      summary: Learn whether traffic is captured (analyst, owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Capture"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: startCapture
      summary: Capture traffic for a time (owner)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/CapturePeriod"}}}}
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Capture"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: eraseCapture
      summary: Stop capturing and erase what was captured (owner)
      responses:
        "200": {description: Done., content: {application/json: {schema: {$ref: "#/components/schemas/Capture"}}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: describe
      summary: Get this description
      responses:
        "200":
          description: An OpenAPI 3.1 document.
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: health
      summary: Learn whether the process is up
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}
  /metrics:
    get:
      operationId: metrics
      summary: Read this process's Prometheus metrics, with a key of any role
      responses:
        "200":
          description: The metrics.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      operationId: readiness
      summary: Learn whether the server can take proposals
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: From "gavel key create".}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    version: {name: version, in: path, required: true, schema: {type: string}}
    wait:
      name: wait
      in: query
      description: How long to wait for the verdict, such as 30s or 500ms, up to 5m. A bare number is seconds.
      schema: {type: string, default: 0s}
    hints: {name: hints, in: query, schema: {type: boolean}, description: "Include each reason's hint for operators, which must not reach the agent."}
    until:
      name: until
      in: query
      description: Wait on through an ESCALATE, for its resolution.
      schema: {type: string, enum: [resolved]}
  responses:
    Verdict:
      description: The verdict.
      content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
    Open:
      description: The proposal has no verdict yet.
      content: {application/json: {schema: {$ref: "#/components/schemas/Reference"}}}
    Done:
      description: Done.
    Healthy:
      description: All is well.
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {const: ok}}}
    Error:
      description: A refusal or a fault. 429 and 503 carry Retry-After.
      headers:
        Retry-After: {description: Seconds to wait., schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Call:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: {type: string, minLength: 1, maxLength: 256}
        arguments: {type: [object, string, "null"], description: "An object, or a string that holds one."}
    Segment:
      type: object
      required: [type]
      additionalProperties: false
      properties:
        type:
          type: string
          enum: [system_policy, developer_instruction, user_input, retrieved_context, tool_output, assistant_output, tool_description, memory]
        text: {type: string}
        content: {type: string, description: Another name for text.}
        trust: {type: string, enum: [trusted, semi_trusted, untrusted]}
        source: {type: string, description: "Where the text came from: for tool output, the tool's name."}
        data_class: {type: string, enum: [public, internal, private, secret]}
        allowed_uses: {$ref: "#/components/schemas/Names", description: The tools and effects that may draw on this text.}
        call: {$ref: "#/components/schemas/Call", description: The call whose result this is.}
        opaque: {type: boolean, description: "An image, a PDF or other content that Gavel cannot read."}
        file:
          type: object
          description: The bytes of an opaque segment, for a judge that can read them.
          properties: {media_type: {type: string}, data: {type: string, contentEncoding: base64}}
    Context:
      type: object
      properties:
        messages: {type: array, items: {type: object}, description: A transcript in the format of a model's API or an agent framework.}
        system: {type: [string, array, object], description: The transcript's separate system prompt.}
        pending_calls: {type: array, items: {$ref: "#/components/schemas/Call"}, description: "Beside segments, the calls of the agent's last turn that have no result yet."}
        sub_agent: {type: boolean, description: "Another agent wrote the user turns, which then authorise nothing."}
        segments: {type: array, maxItems: 50000, items: {$ref: "#/components/schemas/Segment"}}
        task: {type: string, description: The user's request alone.}
        incomplete: {type: boolean, description: "Part of the history is missing, which taints the context."}
        all_calls: {type: boolean, description: "An incomplete history still holds every earlier call, so per-task limits can count them."}
    Actor:
      type: object
      additionalProperties: false
      properties:
        user: {type: string}
        scopes: {$ref: "#/components/schemas/Names", description: These can only narrow the key's.}
        attributes: {type: object}
    Proposal:
      type: object
      allOf: [{$ref: "#/components/schemas/Context"}]
      required: [call]
      unevaluatedProperties: false
      properties:
        call: {$ref: "#/components/schemas/Call"}
        task_id: {type: string, description: An open task that holds the context.}
        idempotency_key: {type: string, maxLength: 256, description: Binds all the rest within the tenant. A mismatch is 409.}
        policy: {type: string, description: A name or name@version.}
        actor: {$ref: "#/components/schemas/Actor"}
        tool_digest: {type: string, description: The digest of the tool's definition as the agent saw it.}
        offered_tools: {type: object, additionalProperties: {type: string}, description: "The digest of each definition that the agent read, by name. An unlisted or changed one taints the context."}
        hidden_arguments: {$ref: "#/components/schemas/Names", description: Values that will reach the tool but are masked or left out. The call then needs a person.}
        metadata: {type: object, description: "Up to 4 KiB of your own, returned in the verdict and in webhooks and kept with the record."}
    Task:
      type: object
      allOf: [{$ref: "#/components/schemas/Context"}]
      unevaluatedProperties: false
      properties:
        id: {type: string, maxLength: 256, description: Your own name for the task. Without one the server chooses.}
        policy: {type: string}
        actor: {$ref: "#/components/schemas/Actor"}
        tools: {$ref: "#/components/schemas/Names", description: The only tools that the task may call.}
        derive_tools: {type: boolean, description: Have the judge choose the tools from the user's request.}
        continues: {type: string, maxLength: 256, description: "An earlier task, whose totals and count of blocks this one starts with. One that the ledger no longer holds counts as zero."}
    Verdict:
      type: object
      required: [id, verdict, stage, tainted, reasons, digest, policy]
      properties:
        id: {type: string}
        verdict: {$ref: "#/components/schemas/Decision"}
        stage: {type: string, enum: [prefilter, detector, judge, fallback]}
        tainted: {type: boolean}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        arguments: {type: array, items: {$ref: "#/components/schemas/Trace"}}
        digest: {$ref: "#/components/schemas/Digest"}
        policy: {$ref: "#/components/schemas/PolicyRef"}
        task_id: {type: string}
        idempotency_key: {type: string}
        metadata: {type: object}
        expires_at: {type: string, format: date-time, description: The end of an approval or a review.}
        resolution: {$ref: "#/components/schemas/Resolution"}
        redeemed: {type: boolean, description: This request has also redeemed the approval.}
    Decision: {type: string, enum: [APPROVED, BLOCKED, ESCALATE]}
    Reason:
      type: object
      required: [code, message]
      properties: {code: {type: string}, message: {type: string}, hint: {type: string, description: Advice for the operator.}}
    Trace:
      type: object
      description: Where one value of the call came from.
      required: [path, origin]
      properties:
        path: {type: string}
        role: {type: string}
        kind: {type: string, description: Set for an identifier inside free text.}
        origin: {type: string, enum: [user, trusted, untrusted, model]}
        source: {type: string}
        field: {type: string, description: "The path of the field that holds the first span, in a structured result. A key that may be data stands as *."}
        whole_field: {type: boolean, description: The value is all of that field.}
        confirmed: {type: boolean, description: The agent showed the value and the user seems to have said yes.}
        encoding: {type: string}
        spans:
          type: array
          items:
            type: object
            description: A range of bytes in one segment's text.
            required: [segment, start, end]
            properties: {segment: {type: integer}, start: {type: integer}, end: {type: integer}}
    Resolution:
      type: object
      required: [decision]
      properties:
        decision: {type: string, enum: [approve, deny, modify, expired, withdrawn]}
        reason: {type: string, description: What the analyst wrote for the agent.}
        call: {$ref: "#/components/schemas/Call", description: The call to run after modify.}
        digest: {$ref: "#/components/schemas/Digest"}
    Review:
      type: object
      required: [decision, digest]
      additionalProperties: false
      properties:
        decision: {type: string, enum: [approve, deny, modify]}
        digest: {$ref: "#/components/schemas/Digest"}
        note: {type: string, description: For the record. The agent never gets it.}
        reason: {type: string, description: For the agent.}
        call: {$ref: "#/components/schemas/Call", description: The replacement for modify.}
    Claim:
      type: object
      required: [call]
      additionalProperties: false
      properties:
        call: {$ref: "#/components/schemas/Call"}
        attempt: {type: string, description: A random token with which to ask again after a lost reply.}
    Receipt:
      type: object
      required: [id, digest, redeemed]
      properties:
        id: {type: string}
        digest: {$ref: "#/components/schemas/Digest"}
        redeemed: {const: true}
    Digest: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}
    Names: {type: array, items: {type: string}}
    Reference:
      type: object
      required: [id]
      properties: {id: {type: string}}
    Error:
      type: object
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Reason"}
    Queue:
      type: object
      properties:
        cases: {type: array, items: {$ref: "#/components/schemas/Case"}}
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
        total: {type: integer}
    Case:
      type: object
      properties:
        verdict: {$ref: "#/components/schemas/Verdict"}
        evidence: {$ref: "#/components/schemas/Evidence"}
        task_id: {type: string}
        opened_at: {$ref: "#/components/schemas/Time"}
        claimed_by: {$ref: "#/components/schemas/Person"}
        claimed_until: {$ref: "#/components/schemas/Time"}
        reviewer: {$ref: "#/components/schemas/Person"}
        review_note: {type: string}
        resolved_at: {$ref: "#/components/schemas/Time"}
        redeemed_at: {$ref: "#/components/schemas/Time"}
        proposal: {$ref: "#/components/schemas/Proposal"}
        judge_note: {type: string}
        rules: {type: object, additionalProperties: {type: string}}
        summary: {$ref: "#/components/schemas/Summary"}
    Group:
      type: object
      properties:
        key: {type: string}
        count: {type: integer}
        case: {$ref: "#/components/schemas/Case"}
    Summary:
      type: object
      properties:
        user: {type: string}
        values: {type: array, items: {$ref: "#/components/schemas/SummaryValue"}}
        more: {type: integer}
    SummaryValue:
      type: object
      properties:
        path: {type: string}
        text: {type: string}
        untrusted: {type: boolean}
    Person:
      type: object
      properties:
        key_id: {type: string}
        name: {type: string}
    Evidence:
      type: object
      properties:
        tool: {type: string}
        effect: {type: string}
        rules: {$ref: "#/components/schemas/Names"}
        exceptions: {$ref: "#/components/schemas/Names"}
        facts: {$ref: "#/components/schemas/Names"}
        detector: {type: string}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        judge: {$ref: "#/components/schemas/JudgeSession"}
        prefilter_ns: {type: integer}
        detector_ns: {type: integer}
        judge_ns: {type: integer}
    Finding:
      type: object
      properties:
        segment: {type: integer}
        start: {type: integer}
        end: {type: integer}
        label: {type: string}
        score: {type: number}
    JudgeSession:
      type: object
      properties:
        model: {type: string}
        authorisation: {type: string}
        second_reading: {type: string, description: The authorisation that the judge found without the untrusted text.}
        risk: {type: string}
        passes: {type: integer}
        input_tokens: {type: integer}
        cached_tokens: {type: integer}
        output_tokens: {type: integer}
    AuditPage:
      type: object
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next: {type: integer, description: "The cursor of the next page, absent at the end."}
    Event:
      type: object
      properties:
        seq: {type: integer}
        at: {$ref: "#/components/schemas/Time"}
        tenant: {type: string}
        kind: {type: string}
        actor: {type: string}
        subject: {type: string}
        detail: {}
        hash: {type: string}
        actor_name: {type: string}
        call: {$ref: "#/components/schemas/EventCall"}
    EventCall:
      type: object
      properties:
        tool: {type: string}
        task_id: {type: string}
        policy: {$ref: "#/components/schemas/PolicyRef"}
        stage: {type: string}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        rules: {$ref: "#/components/schemas/Names"}
        note: {type: string}
    Explanation:
      type: object
      properties:
        verdict: {$ref: "#/components/schemas/Verdict"}
        evidence: {$ref: "#/components/schemas/Evidence"}
        rules: {type: object, additionalProperties: {type: string}}
        held: {type: boolean, description: The context is still stored.}
        note: {type: string}
        prompt: {type: object, properties: {system: {type: string}, user: {type: string}}}
    SavedTest:
      type: object
      properties:
        policy: {type: string}
        file: {type: string}
        text: {type: string}
    PolicyList:
      type: object
      properties:
        policies: {type: array, items: {$ref: "#/components/schemas/PolicyStatus"}}
    PolicyStatus:
      type: object
      properties:
        name: {type: string}
        active: {type: string}
        previous: {type: string}
        shadow: {type: string}
    VersionList:
      type: object
      properties:
        versions: {type: array, items: {$ref: "#/components/schemas/Version"}}
    Version:
      type: object
      properties:
        name: {type: string}
        version: {type: string}
        author: {type: string}
        note: {type: string}
        created_at: {$ref: "#/components/schemas/Time"}
        active: {type: boolean}
        shadow: {type: boolean}
        files: {$ref: "#/components/schemas/Files"}
    VersionChoice:
      type: object
      properties:
        version: {type: string}
    Folder:
      type: object
      properties:
        files: {$ref: "#/components/schemas/Files"}
    Push:
      type: object
      properties:
        files: {$ref: "#/components/schemas/Files"}
        note: {type: string}
    Pushed:
      type: object
      properties:
        name: {type: string}
        version: {type: string}
        new: {type: boolean}
        checks: {$ref: "#/components/schemas/TestReport"}
    TestReport:
      type: object
      properties:
        tests: {type: array, items: {type: object, properties: {name: {type: string}, where: {type: string}, failure: {type: string}}}}
        screened: {type: boolean}
        alarms: {type: array, items: {type: object, properties: {tool: {type: string}, digest: {type: string}, passage: {type: string}}}}
    Draft:
      type: object
      properties:
        name: {type: string}
        tools: {type: [array, object], description: "An OpenAI, Anthropic or MCP tool list."}
        profile: {type: string}
        trust_annotations: {type: boolean}
    Drafted:
      type: object
      required: [files]
      properties:
        files: {$ref: "#/components/schemas/Files"}
        unread: {type: array, items: {type: string}, description: Each tool that could not be read and is left out.}
    Acceptance:
      type: object
      properties:
        files: {$ref: "#/components/schemas/Files"}
        tools: {type: [array, object], description: "An OpenAI, Anthropic or MCP tool list."}
        only: {$ref: "#/components/schemas/Names"}
    Changes:
      type: object
      properties:
        diff: {type: string}
        files: {$ref: "#/components/schemas/Files"}
        notes: {$ref: "#/components/schemas/Names"}
    Problems:
      type: object
      properties:
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
    Problem:
      type: object
      properties:
        file: {type: string}
        line: {type: integer}
        column: {type: integer}
        message: {type: string}
        warning: {type: boolean}
    Replay:
      type: object
      properties:
        policy: {type: string, description: "The candidate as name@version, unless files holds it."}
        files: {$ref: "#/components/schemas/Files"}
        proposals: {type: array, items: {$ref: "#/components/schemas/Proposal"}, description: "Without them, captured traffic is replayed."}
        after: {type: string, description: "The next of an earlier page."}
    Suggest:
      type: object
      properties:
        policy: {type: string, description: "name@version, unless files are given."}
        files: {$ref: "#/components/schemas/Files"}
        tool: {type: string}
        min: {type: integer, default: 3, description: "The fewest approvals that may support each origin of each argument."}
    Suggestions:
      type: object
      properties:
        rules: {type: array, items: {$ref: "#/components/schemas/Suggestion"}}
        passed: {type: object, additionalProperties: {type: string}, description: "By tool, why it got no rule."}
        files: {$ref: "#/components/schemas/Files"}
        diff: {type: string}
    Suggestion:
      type: object
      properties:
        name: {type: string}
        tool: {type: string}
        from: {type: object, additionalProperties: {type: array, items: {type: string}}}
        digests:
          type: array
          items: {type: object, properties: {digest: {type: string}, approved: {type: integer}, example: {type: string}}}
        unrecorded: {type: array, items: {type: string}, description: "Arguments whose choices the ledger does not show, and which the entry therefore lacks."}
        approved: {type: integer}
        changed: {type: integer}
        calls: {type: array, items: {type: string}}
        refused: {type: integer}
    Comparison:
      type: object
      properties:
        candidate: {$ref: "#/components/schemas/PolicyRef"}
        compared: {type: integer}
        flipped: {type: integer}
        flips: {type: array, items: {$ref: "#/components/schemas/Flip"}}
        next: {type: string}
        totals: {type: array, items: {$ref: "#/components/schemas/FlipTotal"}}
        waiting: {type: integer}
        skipped: {type: integer}
    FlipTotal:
      type: object
      properties:
        from: {$ref: "#/components/schemas/Decision"}
        to: {$ref: "#/components/schemas/Decision"}
        count: {type: integer}
    Flip:
      type: object
      properties:
        id: {type: string}
        tool: {type: string}
        at: {$ref: "#/components/schemas/Time"}
        label: {type: string}
        from: {$ref: "#/components/schemas/Outcome"}
        to: {$ref: "#/components/schemas/Outcome"}
    Outcome:
      type: object
      properties:
        verdict: {$ref: "#/components/schemas/Decision"}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
    CapturePeriod:
      type: object
      properties:
        for: {type: string, description: "A duration such as 30m."}
        keep: {type: string, default: 24h}
    Capture:
      type: object
      properties:
        "on": {type: boolean}
        ends_at: {$ref: "#/components/schemas/Time"}
        keep_until: {$ref: "#/components/schemas/Time"}
    Files: {type: object, additionalProperties: {type: string}, description: Each file's text by its path in the folder.}
    Document: {type: object}
    Time: {type: string, format: date-time}
    PolicyRef:
      type: object
      required: [name, version]
      properties: {name: {type: string}, version: {type: string}}
