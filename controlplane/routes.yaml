# The admin API's HTTP routes. `make generate` turns them into Go.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: beaver.v1.AdminService.Push
      put: /v1/servers/{name}
      body: "*"
    - selector: beaver.v1.AdminService.ListServers
      get: /v1/servers
    - selector: beaver.v1.AdminService.GetServer
      get: /v1/servers/{name}
    - selector: beaver.v1.AdminService.RemoveServer
      delete: /v1/servers/{name}
    - selector: beaver.v1.AdminService.ListWorkers
      get: /v1/workers
    - selector: beaver.v1.AdminService.CreateToken
      post: /v1/tokens
      body: "*"
    - selector: beaver.v1.AdminService.ListTokens
      get: /v1/tokens
    - selector: beaver.v1.AdminService.RevokeToken
      delete: /v1/tokens/{id}
