kind: source
name: things
type: http
baseUrl: ${UPSTREAM}
allowedIpRanges: ["127.0.0.1/32"]
headers:
  Authorization: Bearer ${THINGS_TOKEN}
---
kind: tool
name: get_thing
type: http
source: things
method: GET
path: /things/{{.id}}
description: Get a thing
pathParams: [{name: id, type: string, description: The thing's id}]
