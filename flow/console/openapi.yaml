openapi: 3.1.0
info:
  title: assay console
  version: "1"
  description: >-
    Build, publish, run and compare workflows. The host's authentication names the tenant;
    what belongs to another tenant is answered with 404. Errors are RFC 9457 problem details.
    With the header "Assay-Language: de", their messages are in German where a translation exists.
servers:
  - url: ..
security:
  - bearer: []

paths:
  /api/openapi.yaml:
    get:
      operationId: getDescription
      summary: This description
      security: []
      responses:
        "200": {description: The description, content: {application/yaml: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/types:
    get:
      operationId: listTypes
      summary: List the node types with their schemas
      responses:
        "200": {description: The node types, content: {application/json: {schema: {$ref: "#/components/schemas/NodeTypes"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows:
    get:
      operationId: listWorkflows
      summary: List the workflows, published or not
      responses:
        "200": {description: The workflows, content: {application/json: {schema: {$ref: "#/components/schemas/Workflows"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createWorkflow
      summary: Create a workflow as a draft, which needs only a name
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Blueprint"}}
          application/yaml: {schema: {$ref: "#/components/schemas/Blueprint"}}
      responses:
        "201": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    delete:
      operationId: deleteWorkflow
      summary: Erase a workflow with its versions, secrets and runs. While it has open runs or callers, the answer is 409
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/archive:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    put:
      operationId: archiveWorkflow
      summary: Refuse new starts with 409, and keep everything
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: restoreWorkflow
      summary: Take starts again
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/draft:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    get:
      operationId: getDraft
      summary: Read the draft, which is the current version until it is edited
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: replaceDraft
      summary: Replace the draft. Without If-Match the answer is 428
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Blueprint"}}}}
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: discardDraft
      summary: Drop the unpublished edits, or a workflow that was never published
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/draft/nodes:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    post:
      operationId: addNode
      summary: Add a node
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/draft/nodes/{node}:
    parameters: [{$ref: "#/components/parameters/Workflow"}, {$ref: "#/components/parameters/Node"}]
    put:
      operationId: setNode
      summary: Replace a node. With a new id, edges and expressions follow
      parameters:
        - {$ref: "#/components/parameters/IfMatch"}
        - {name: move_edges, in: query, schema: {type: boolean}, description: "Edges follow a renamed class, case or tool too"}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: removeNode
      summary: Remove a node and its edges
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/draft/edges:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    post:
      operationId: connect
      summary: Add an edge, unless it is there
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Edge"}}}}
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: disconnect
      summary: Remove an edge
      parameters:
        - {$ref: "#/components/parameters/IfMatch"}
        - {name: from, in: query, required: true, schema: {type: string}, description: "The id of a node"}
        - {name: to, in: query, required: true, schema: {type: string}, description: "The id of a node"}
        - {name: "on", in: query, schema: {type: string}, description: "The port"}
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/draft/variables/{name}:
    parameters: [{$ref: "#/components/parameters/Workflow"}, {$ref: "#/components/parameters/Name"}]
    put:
      operationId: setVariable
      summary: Declare a variable. The value of a secret is stored apart and takes effect at once
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Variable"}}}}
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: removeVariable
      summary: Remove a variable. A secret keeps its value for published versions
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      responses:
        "200": {$ref: "#/components/responses/Draft"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/draft/validate:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    post:
      operationId: validateDraft
      summary: Check the draft. A faulty one gives 422
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/draft/runs:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    post:
      operationId: tryDraft
      summary: Start a run of the draft, whose nodes really run
      parameters:
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Start"}}}}
      responses:
        "201": {description: The run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/secrets/{name}:
    parameters: [{$ref: "#/components/parameters/Workflow"}, {$ref: "#/components/parameters/Name"}]
    put:
      operationId: setSecret
      summary: Set a secret for all versions. Nothing returns it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Secret"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: removeSecret
      summary: Erase the value of a secret
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/diff:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    get:
      operationId: diff
      summary: List the changes between two versions
      parameters:
        - {name: from, in: query, schema: {type: integer, minimum: 0}, description: "By default the current version"}
        - {name: to, in: query, schema: {type: integer, minimum: 0}, description: "By default the draft"}
      responses:
        "200": {description: The changes, content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/versions:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    get:
      operationId: listVersions
      summary: List the versions, newest first
      responses:
        "200": {description: The versions, content: {application/json: {schema: {$ref: "#/components/schemas/Versions"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: publish
      summary: Make the draft the current version. An unchanged one gets no new number
      parameters: [{$ref: "#/components/parameters/IfMatch"}]
      responses:
        "200": {description: The version, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/versions/{version}:
    parameters: [{$ref: "#/components/parameters/Workflow"}, {$ref: "#/components/parameters/Version"}]
    get:
      operationId: getVersion
      summary: Read the blueprint of a version, or with 0 of the current one
      responses:
        "200": {description: The blueprint, content: {application/json: {schema: {$ref: "#/components/schemas/Blueprint"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/current:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    put:
      operationId: activate
      summary: Roll back or forward to a version, and end an experiment
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VersionChoice"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/runs:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    post:
      operationId: startRun
      summary: Start a run. A repeated key returns the first run, or 409 if the input differs
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Start"}}}}
      responses:
        "201": {description: The run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/experiment:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    get:
      operationId: getExperiment
      summary: Compare the versions of the A/B test
      responses:
        "200": {description: The experiment, content: {application/json: {schema: {$ref: "#/components/schemas/Experiment"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: setExperiment
      summary: Split starts between versions. New weights for the same versions keep the results
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Split"}}}}
      responses:
        "200": {description: The experiment, content: {application/json: {schema: {$ref: "#/components/schemas/Experiment"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: endExperiment
      summary: Send all starts to the current version again
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/workflows/{workflow}/experiment/promote:
    parameters: [{$ref: "#/components/parameters/Workflow"}]
    post:
      operationId: promote
      summary: End the experiment and make one of its versions the current one
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/VersionChoice"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs:
    get:
      operationId: listRuns
      summary: List runs, newest first
      parameters:
        - {name: workflow, in: query, schema: {type: string}, description: "The name of a workflow"}
        - {name: version, in: query, schema: {type: integer, minimum: 0}, description: "One version"}
        - {name: trials, in: query, schema: {type: boolean}, description: "Only the runs of drafts"}
        - {name: status, in: query, schema: {type: string, enum: [running, succeeded, failed, canceled]}, description: "One status"}
        - {name: from, in: query, schema: {type: string, format: date-time}, description: "Started at or after"}
        - {name: before, in: query, schema: {type: string, format: date-time}, description: "Started before"}
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200": {description: The runs, content: {application/json: {schema: {$ref: "#/components/schemas/Runs"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: getRun
      summary: Read a run with its whole input and output
      responses:
        "200": {description: The run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteRun
      summary: Erase a run that has succeeded or was canceled
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/graph:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: getGraph
      summary: Read the blueprint that a run follows, with the ports of its nodes
      parameters:
        - {name: block, in: query, schema: {type: string}, description: "The id of a step that runs a sub-workflow, to read that one's"}
      responses:
        "200": {description: The graph, content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/events:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: followRun
      summary: Follow a run as server-sent events
      parameters:
        - {name: open, in: query, schema: {type: string}, description: "A block, such as each/7, to report with its nodes and the blocks around it"}
        - {name: language, in: query, schema: {type: string, enum: [en, de]}, description: "The language of the errors"}
      responses:
        "200":
          description: >-
            The event "progress" has a Progress, now and after each change, and "end" follows the run's end.
            A stream closes after five minutes or the event "problem"; connect again.
          content: {text/event-stream: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/steps:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: listSteps
      summary: List the nodes of a block, or the blocks of a node
      parameters:
        - {name: parent, in: query, schema: {type: string}, description: "By default the run itself"}
        - {name: failed, in: query, schema: {type: boolean}, description: "List instead the failed nodes at any depth"}
        - {name: waiting, in: query, schema: {type: boolean}, description: "List instead the nodes that wait for a signal, at any depth"}
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200": {description: The steps, content: {application/json: {schema: {$ref: "#/components/schemas/Steps"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/step:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: getStep
      summary: Read a step with its whole input and output
      parameters: [{$ref: "#/components/parameters/Step"}]
      responses:
        "200": {description: The step, content: {application/json: {schema: {$ref: "#/components/schemas/Step"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/signals:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: listUntakenSignals
      summary: List the signals that no node has taken, without data of over 2 KiB
      parameters: [{$ref: "#/components/parameters/After"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200": {description: The signals, content: {application/json: {schema: {$ref: "#/components/schemas/Signals"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: signalRun
      summary: Send a signal, which is kept until a node waits for it
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Signal"}}}}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/cancel:
    parameters: [{$ref: "#/components/parameters/Run"}]
    post:
      operationId: cancelRun
      summary: Ask a running or failed run to end
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/retry:
    parameters: [{$ref: "#/components/parameters/Run"}]
    post:
      operationId: retryRun
      summary: Continue a failed run from the nodes that failed
      responses:
        "204": {description: Done}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/retry-items:
    parameters: [{$ref: "#/components/parameters/Run"}]
    post:
      operationId: retryItems
      summary: Start a run that repeats the failed items of one that has succeeded, or of a canceled retry. A second call returns the same run
      responses:
        "201": {description: The new run, content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        "429": {$ref: "#/components/responses/Limited"}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/session:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: getSession
      summary: Read what the session of a node may know
      parameters: [{$ref: "#/components/parameters/Step"}]
      responses:
        "200": {description: The session, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/tool-calls:
    parameters: [{$ref: "#/components/parameters/Run"}]
    post:
      operationId: callTool
      summary: Run a tool of a session and wait for its result
      parameters: [{$ref: "#/components/parameters/Step"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ToolCall"}}}}
      responses:
        "200": {description: The tool result, content: {application/json: {schema: {$ref: "#/components/schemas/ToolResult"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/conversation:
    parameters: [{$ref: "#/components/parameters/Run"}]
    get:
      operationId: getConversation
      summary: Read the messages of an agent or session, with their marks
      parameters: [{$ref: "#/components/parameters/Step"}]
      responses:
        "200": {description: The conversation, content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/runs/{run}/marks:
    parameters: [{$ref: "#/components/parameters/Run"}]
    put:
      operationId: mark
      summary: Mark a message or tool call as good or bad
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Mark"}}}}
      responses:
        "200": {description: The mark, content: {application/json: {schema: {$ref: "#/components/schemas/Mark"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: unmark
      summary: Remove a mark
      parameters:
        - {$ref: "#/components/parameters/Step"}
        - {name: message, in: query, required: true, schema: {type: integer, minimum: 0}, description: "The index of a message"}
        - {name: tool_call, in: query, schema: {type: string}, description: "The id of a call in it"}
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: What assay serve takes. Another host may authenticate in its own way.}
  parameters:
    Workflow: {name: workflow, in: path, required: true, schema: {type: string}}
    Node: {name: node, in: path, required: true, schema: {type: string}}
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Version: {name: version, in: path, required: true, schema: {type: integer, minimum: 0}}
    Run: {name: run, in: path, required: true, schema: {type: string}}
    Step: {name: node, in: query, required: true, schema: {type: string}, description: "The id of a step, such as each/7/call"}
    After: {name: after, in: query, schema: {type: string}, description: The member next of the page before}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
    IfMatch: {name: If-Match, in: header, schema: {type: string}, description: "The draft's revision, or * for any. Another gives 412."}
    IdempotencyKey: {name: Idempotency-Key, in: header, schema: {type: string}, description: In place of a start's key or a signal's id}
  responses:
    Draft:
      description: The draft as it is now. Its graph may be faulty.
      headers: {ETag: {schema: {type: string}, description: The revision}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}
    Problem:
      description: The request failed
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Limited:
      description: The tenant is over a limit
      headers: {Retry-After: {required: true, schema: {type: integer}, description: Seconds to wait}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Status: {type: string, enum: [running, waiting, succeeded, failed, canceled]}
    Duration: {type: string, examples: [90s, 1h30m, 7d]}
    Problem:
      type: object
      additionalProperties: false
      required: [type, title, status, detail, kind]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        kind: {type: string, description: "What went wrong, such as invalid_input, conflict or rate_limit"}
        problems: {type: array, items: {$ref: "#/components/schemas/Fault"}}
    Fault:
      type: object
      additionalProperties: false
      required: [message]
      properties:
        node: {type: string, description: "The id of the node"}
        field: {type: string, description: "A path such as settings/window"}
        message: {type: string}
    Blueprint:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        description: {type: string}
        start: {type: string, description: "The id of the first node to run, by default the first in the list"}
        variables: {type: array, items: {$ref: "#/components/schemas/Variable"}}
        nodes: {type: [array, "null"], items: {$ref: "#/components/schemas/Node"}}
        edges: {type: array, items: {$ref: "#/components/schemas/Edge"}}
    Node:
      type: object
      additionalProperties: false
      properties:
        id: {type: string, description: "Required when a node is added"}
        type: {type: string, description: "Required when a node is added"}
        description: {type: string}
        input: {description: "JSON whose strings may hold ${expressions}. By default the output of the node before"}
        settings: {}
        retry: {$ref: "#/components/schemas/Retry"}
        timeout: {$ref: "#/components/schemas/Duration"}
    Retry:
      type: object
      additionalProperties: false
      properties:
        attempts: {type: integer}
        delay: {$ref: "#/components/schemas/Duration"}
        max_delay: {$ref: "#/components/schemas/Duration"}
        "on": {type: array, items: {type: string}, description: "Kinds of error to retry besides the transient ones"}
    Edge:
      type: object
      additionalProperties: false
      required: [from, to]
      properties:
        from: {type: string}
        to: {type: string}
        "on": {type: string, description: "The port, which is empty for plain success"}
    Variable:
      type: object
      additionalProperties: false
      properties:
        name: {type: string}
        description: {type: string}
        value: {description: "The default. That of a secret is a string, and is never returned"}
        secret: {type: boolean}
    Secret:
      type: object
      additionalProperties: false
      required: [value]
      properties:
        value: {type: string}
    Ports:
      type: object
      additionalProperties: false
      required: [branches]
      properties:
        branches: {type: array, items: {type: string}, description: "The ways on, of which a node takes one. Every node also has the port error"}
        blocks: {type: array, items: {type: string}, description: "The ports behind which lie nodes that it runs, such as the body of a loop"}
    NodeType:
      type: object
      additionalProperties: false
      required: [name, ports]
      properties:
        name: {type: string}
        description: {type: string}
        input: {description: "A JSON Schema"}
        settings: {description: "A JSON Schema"}
        output: {description: "A JSON Schema"}
        ports: {$ref: "#/components/schemas/Ports"}
    NodeTypes:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/NodeType"}}
    Workflow:
      type: object
      additionalProperties: false
      required: [name, current, latest, updated, draft, experiment]
      properties:
        name: {type: string}
        current: {type: integer, description: "0 if it was never published"}
        latest: {type: integer}
        updated: {type: string, format: date-time}
        draft: {type: boolean}
        experiment: {type: boolean}
        archived: {type: boolean}
    Workflows:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Workflow"}}
    Draft:
      type: object
      additionalProperties: false
      required: [blueprint, revision, base, current, changed, problems, ports, secrets]
      properties:
        blueprint: {$ref: "#/components/schemas/Blueprint"}
        revision: {type: string}
        base: {type: integer, description: "The version that the edits began from"}
        current: {type: integer}
        changed: {type: boolean, description: "Whether it differs from the current version"}
        edited_by: {type: string}
        edited: {type: string, format: date-time}
        problems: {type: array, items: {$ref: "#/components/schemas/Fault"}}
        warnings: {type: array, items: {$ref: "#/components/schemas/Fault"}, description: "What is valid and yet probably not meant"}
        archived: {type: boolean}
        ports: {type: object, additionalProperties: {$ref: "#/components/schemas/Ports"}, description: "By the id of each node"}
        secrets: {type: array, items: {type: string}, description: "The names of the secrets that have a value"}
    Graph:
      type: object
      additionalProperties: false
      required: [blueprint, ports]
      properties:
        blueprint: {$ref: "#/components/schemas/Blueprint"}
        ports: {type: object, additionalProperties: {$ref: "#/components/schemas/Ports"}, description: "By the id of each node"}
    Change:
      type: object
      additionalProperties: false
      required: [part, name]
      properties:
        part: {type: string, enum: [workflow, variable, node, edge]}
        name: {type: string}
        before: {description: "Absent if it was added"}
        after: {description: "Absent if it was removed"}
    Changes:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Change"}}
    Version:
      type: object
      additionalProperties: false
      required: [workflow, number, published, digest]
      properties:
        workflow: {type: string}
        number: {type: integer}
        published: {type: string, format: date-time}
        digest: {type: string, description: "The same for equal blueprints"}
    Versions:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Version"}}
    VersionChoice:
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: {type: integer}
    Start:
      type: object
      additionalProperties: false
      properties:
        input: {}
        key: {type: string, description: "Makes the start idempotent"}
        split_key: {type: string, description: "Picks the version in an experiment. By default the key"}
        version: {type: integer, description: "Pins the run to a version"}
        variables: {type: object, additionalProperties: {}}
    Usage:
      type: object
      additionalProperties: false
      required: [calls, input_tokens, output_tokens]
      properties:
        calls: {type: integer}
        input_tokens: {type: integer}
        cached_tokens: {type: integer}
        cache_write_tokens: {type: integer}
        output_tokens: {type: integer}
        reasoning_tokens: {type: integer}
        cost: {type: number}
    Origin:
      type: object
      additionalProperties: false
      properties:
        tier: {type: string}
        model: {type: string}
        degraded: {type: boolean}
        age_ns: {type: integer}
        attempts: {type: integer}
    Failure:
      type: object
      additionalProperties: false
      required: [kind, message]
      properties:
        kind: {type: string}
        message: {type: string}
        stage: {type: string}
        retry_after_ns: {type: integer}
        status: {type: integer}
        attempts: {type: integer}
        exhausted: {type: boolean}
        usage: {$ref: "#/components/schemas/Usage"}
        id: {type: string}
        causes: {type: array, items: {$ref: "#/components/schemas/Failure"}}
    Run:
      type: object
      additionalProperties: false
      required: [id, tenant, workflow, version, status, started]
      properties:
        id: {type: string}
        tenant: {type: string}
        workflow: {type: string}
        version: {type: integer, description: "0 for the trial of a draft"}
        key: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        input: {}
        output: {}
        large: {type: boolean, description: "Whether an input or output of over 2 KiB is left out"}
        variables: {type: object, additionalProperties: {}}
        error: {$ref: "#/components/schemas/Failure"}
        failed_node: {type: string}
        dead_letter: {type: string}
        replays: {type: integer}
        failed_items: {type: integer, description: "The items that its loops have passed over"}
        retry_of: {type: string, description: "The run whose failed items it repeats"}
        retried_by: {type: string}
        waits_for: {type: array, items: {type: string}, description: "In a list or stream, the signals that its nodes wait for"}
        idle: {type: boolean, description: "With waits_for: each open node waits, or has such a wait in each open block"}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        usage: {$ref: "#/components/schemas/Usage"}
    Runs:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {type: string}
    Counts:
      type: object
      additionalProperties: false
      required: [running, succeeded, failed, canceled]
      properties:
        running: {type: integer}
        succeeded: {type: integer}
        failed: {type: integer}
        canceled: {type: integer}
    Step:
      type: object
      additionalProperties: false
      required: [id, status, started]
      properties:
        id: {type: string, description: "A path of nodes and blocks in turn, such as each/7/call"}
        type: {type: string, description: "Absent for a block"}
        status: {$ref: "#/components/schemas/Status"}
        from: {type: array, items: {type: string}}
        branch: {type: string}
        input: {}
        output: {}
        large: {type: boolean, description: "Whether an input or output of over 2 KiB is left out"}
        error: {$ref: "#/components/schemas/Failure"}
        attempts: {type: integer}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        origin: {$ref: "#/components/schemas/Origin"}
        usage: {$ref: "#/components/schemas/Usage"}
        note: {type: string}
        signals: {type: array, items: {type: string}, description: "What it waits for"}
        until: {type: string, format: date-time}
        blocks: {$ref: "#/components/schemas/Counts"}
        messages: {type: integer}
        port: {type: string}
        workflow: {type: string}
        version: {type: integer}
    Steps:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Step"}}
        next: {type: string}
    Progress:
      type: object
      additionalProperties: false
      required: [run, steps]
      properties:
        run: {$ref: "#/components/schemas/Run"}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Signal:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        id: {type: string, description: "A run takes each id once"}
        name: {type: string}
        node: {type: string, description: "The only node that may take it"}
        data: {}
        sent: {type: string, format: date-time}
    Signals:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Signal"}}
        next: {type: string}
    Tool:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        description: {type: string}
        schema: {}
    ToolCall:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        id: {type: string}
        name: {type: string}
        arguments: {type: string, description: "A JSON object, as text"}
        signature: {type: string}
    ToolResult:
      type: object
      additionalProperties: false
      required: [id, name, text]
      properties:
        id: {type: string}
        name: {type: string}
        text: {type: string}
        failed: {type: boolean}
    Session:
      type: object
      additionalProperties: false
      required: [tenant, run, node, open, state]
      properties:
        tenant: {type: string}
        run: {type: string}
        node: {type: string}
        open: {type: boolean}
        status: {type: string}
        input: {}
        tools: {type: array, items: {$ref: "#/components/schemas/Tool"}}
        state: {type: object, additionalProperties: {}}
    Message:
      type: object
      additionalProperties: false
      required: [index, time]
      properties:
        index: {type: integer}
        time: {type: string, format: date-time}
        role: {type: string}
        text: {type: string}
        cache: {type: boolean}
        tool_calls: {type: array, items: {$ref: "#/components/schemas/ToolCall"}}
        tool_results: {type: array, items: {$ref: "#/components/schemas/ToolResult"}}
    Mark:
      type: object
      additionalProperties: false
      required: [node, message, verdict]
      properties:
        node: {type: string}
        message: {type: integer, description: "The index of a message"}
        tool_call: {type: string, description: "The id of a call in it"}
        verdict: {type: string, enum: [good, bad]}
        note: {type: string}
        by: {type: string, description: "Set by the server"}
        time: {type: string, format: date-time, description: "Set by the server"}
    Conversation:
      type: object
      additionalProperties: false
      required: [messages, marks]
      properties:
        messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
        marks: {type: array, items: {$ref: "#/components/schemas/Mark"}}
    Arm:
      type: object
      additionalProperties: false
      required: [version, weight]
      properties:
        version: {type: integer}
        weight: {type: integer, description: "From 0 to 1,000,000"}
    Split:
      type: object
      additionalProperties: false
      required: [arms]
      properties:
        arms: {type: array, items: {$ref: "#/components/schemas/Arm"}}
    Interval:
      type: object
      additionalProperties: false
      required: [low, high]
      properties:
        low: {type: number}
        high: {type: number}
    Estimate:
      type: object
      additionalProperties: false
      required: ["n", value]
      properties:
        "n": {type: integer, description: "The number of runs"}
        value: {type: number}
        interval: {$ref: "#/components/schemas/Interval", description: "The 95% confidence interval, absent for too few runs"}
    ArmResult:
      type: object
      additionalProperties: false
      required: [version, weight, runs, success, latency, cost, audits, good_marks, bad_marks]
      properties:
        version: {type: integer}
        weight: {type: integer}
        runs: {type: object, additionalProperties: {type: integer}, description: "By status"}
        truncated: {type: boolean, description: "Whether older runs are left out"}
        success: {$ref: "#/components/schemas/Estimate", description: "The share of succeeded runs among succeeded and failed ones"}
        with_failed_items: {type: integer, description: "The succeeded runs whose loops passed over failed items"}
        latency: {$ref: "#/components/schemas/Estimate", description: "The mean seconds of succeeded runs"}
        cost: {$ref: "#/components/schemas/Estimate", description: "The mean cost of succeeded and failed runs"}
        audits: {$ref: "#/components/schemas/Estimate", description: "The share of marked runs without a bad mark"}
        good_marks: {type: integer}
        bad_marks: {type: integer}
    Experiment:
      type: object
      additionalProperties: false
      required: [started, arms, leaders]
      properties:
        started: {type: string, format: date-time}
        arms: {type: array, items: {$ref: "#/components/schemas/ArmResult"}}
        leaders: {type: object, additionalProperties: {type: integer}, description: "For success, latency, cost and audits, the version whose interval is wholly the best"}
