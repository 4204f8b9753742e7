# A gateway for one company and one customer. To run it, from the examples folder:
#
#   export FORGEJO_URL=https://forge.example.com/api/v1 FORGEJO_TOKEN=...
#   mcp-beaver up gateway &
#   beaverctl push forgejo-issues.mcp.kdl
#   beaverctl token create laptop --subject agent:desk
#
# Then point a client at http://127.0.0.1:8080/agents/acme%2Fdesk/mcp with that token.

org: acme

mcp:
  # A program, which needs Node. The files are our own, so reading them labels nobody.
  files:
    command: npx
    args: [--yes, "@modelcontextprotocol/server-filesystem@2026.8.31", .]
    except: [move_file]
    trusted: true

  # A pushed guardfile. Its `restrict` and its other controls still bind.
  issues:
    pushed: forgejo-issues

  # A paid server with one key for everybody. It is down until the key is set, here
  # or with `beaverctl vault put SEARCH_KEY`.
  search:
    url: https://search.example.com/mcp
    headers: {authorization: "Bearer ${SEARCH_KEY}"}
    cost: 0.002

  # Each owner signs in for themselves.
  mail:
    url: https://mail.example.com/mcp
    credential: mail

oauth:
  providers:
    mail: {resource: "https://mail.example.com/mcp"}

orgs:
  "*": {mcp: [search], policy: everyone}
  acme: {mcp: [files, issues, mail]}
  initech: {}
