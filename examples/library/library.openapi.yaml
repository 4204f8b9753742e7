# An invented API, small enough to read whole.
openapi: 3.1.0
info: {title: Town library, version: "2"}
servers:
  - url: https://library.example.com/v2
security:
  - key: []
paths:
  /branches/{branch}/books:
    parameters:
      - $ref: "#/components/parameters/branch"
    get:
      operationId: listBooks
      summary: List a branch's books
      tags: [books]
      parameters:
        - {name: subject, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
  /branches/{branch}/books/{isbn}:
    parameters:
      - $ref: "#/components/parameters/branch"
      - $ref: "#/components/parameters/isbn"
    get: {operationId: getBook, summary: Get a book, tags: [books]}
    delete: {operationId: discardBook, summary: Discard a book, tags: [books]}
  /branches/{branch}/books/{isbn}/cover:
    parameters:
      - $ref: "#/components/parameters/branch"
      - $ref: "#/components/parameters/isbn"
    put:
      operationId: setCover
      summary: Replace a book's cover
      tags: [books]
      requestBody:
        required: true
        content:
          image/png:
            schema: {type: string, format: binary, maxLength: 5000000}
  /branches/{branch}/loans:
    parameters:
      - $ref: "#/components/parameters/branch"
    get: {operationId: listLoans, summary: List open loans, tags: [loans]}
    post:
      operationId: lendBook
      summary: Lend a book to a member
      tags: [loans]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Loan"
                - required: [isbn, member]
  /branches/{branch}/loans/{id}:
    parameters:
      - $ref: "#/components/parameters/branch"
      - {name: id, in: path, required: true, schema: {type: integer}}
    patch:
      operationId: updateLoan
      summary: Change a loan
      tags: [loans]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Loan"}
  /members/{id}:
    get: {operationId: getMember, summary: Get a member's address and history, tags: [members]}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
  parameters:
    branch: {name: branch, in: path, required: true, schema: {type: string}}
    isbn: {name: isbn, in: path, required: true, schema: {$ref: "#/components/schemas/Isbn"}}
  schemas:
    Isbn: {type: string, pattern: "^[0-9]{13}$"}
    Loan:
      type: object
      properties:
        id: {type: integer, readOnly: true}
        isbn: {$ref: "#/components/schemas/Isbn"}
        member: {type: integer}
        due: {type: [string, "null"], format: date, description: Null lends it with no end.}
        returned: {type: boolean, default: false}
