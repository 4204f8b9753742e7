version: "1.0"
server: {name: things}
secrets:
  THINGS_TOKEN: {label: Token, type: token}
connections:
  things: {type: rest, base_url: "${UPSTREAM}", auth: {type: bearer, token: "${SECRETS.THINGS_TOKEN}"}}
tools:
  - name: get_thing
    description: Get a thing
    parameters:
      id: {type: string, required: true}
    execute: {connection: things, method: GET, path: "/things/{{id}}"}
