# Work the issues of a Gitea or Forgejo server.
#
#   export FORGEJO_URL=https://git.example.com/api/v1 FORGEJO_TOKEN=...
#   mcp-beaver yaml dev examples/gitea/vurb.yaml
version: "1.0"

server:
  name: gitea-issues
  description: Read, open and close issues
  instructions: Search for an existing issue before you open one.

secrets:
  FORGEJO_URL: {label: API address, type: url, required: true}
  FORGEJO_TOKEN: {label: Access token, type: token, required: true}

connections:
  forge:
    type: rest
    base_url: "${SECRETS.FORGEJO_URL}"
    auth: {type: custom_header, header_name: Authorization, header_value: "token ${SECRETS.FORGEJO_TOKEN}"}
    timeout_ms: 20000
    retry: {max_attempts: 3, backoff_ms: 200}

tools:
  - name: list_issues
    description: List a repository's issues, newest first
    annotations: {readOnlyHint: true}
    parameters:
      <<: &repository
        owner: {type: string, required: true}
        repo: {type: string, required: true}
      state: {type: string, enum: [open, closed, all], default: open}
      search: {type: string, description: Words that the issue must hold}
      page: {type: integer}
    execute:
      connection: forge
      method: GET
      path: "/repos/{{owner}}/{{repo}}/issues"
      query: {type: issues, state: "{{state}}", q: "{{search}}", page: "{{page}}", limit: 25}
    response:
      extract: ["[].{number, title, state, user.login}"]
      rename: {user.login: author}

  - name: open_issue
    description: Open an issue
    rules:
      - One issue for each problem
    parameters:
      <<: *repository
      title: {type: string, required: true}
      body: {type: string}
    execute:
      connection: forge
      method: POST
      path: "/repos/{{owner}}/{{repo}}/issues"
      body: {title: "{{title}}", body: "{{body}}"}
    response:
      extract: [number, state]

  - name: close_issue
    description: Close an issue
    annotations: {idempotentHint: true, destructiveHint: false}
    parameters:
      <<: *repository
      number: {type: integer, required: true}
    execute:
      connection: forge
      method: PATCH
      path: "/repos/{{owner}}/{{repo}}/issues/{{number}}"
      body: {state: closed}
    response:
      extract: [state]

resources:
  - name: Issue
    uri: "gitea://{owner}/{repo}/issues/{number}"
    execute: {type: connection, connection: forge, path: "/repos/{owner}/{repo}/issues/{number}"}

prompts:
  - name: triage
    description: Sort a repository's open issues
    arguments:
      repository: {type: string, required: true, description: "As owner/name"}
    messages:
      - role: user
        content: List the open issues of {{repository}}, and say which of them are duplicates.

settings:
  dlp:
    patterns: ["*.email"]
  finops:
    max_array_items: 25
    max_payload_bytes: 32768
  circuit_breaker: {threshold: 5, reset_seconds: 30}
