openapi: 3.1.0
info: {title: Things, version: "1"}
servers: [{url: "${UPSTREAM}"}]
paths:
  /things/{id}:
    get:
      summary: Get a thing
      parameters:
        - {name: id, in: path, required: true, schema: {type: string, maxLength: 64}}
        - {name: expand, in: query, schema: {type: boolean}}
      responses: {"200": {description: The thing}}
