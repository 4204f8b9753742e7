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
    - selector: beaver.v1.AdminService.ListRevisions
      get: /v1/servers/{name}/revisions
    - selector: beaver.v1.AdminService.DiffRevisions
      get: /v1/servers/{name}/diff
    - selector: beaver.v1.AdminService.Rollback
      post: /v1/servers/{name}/rollback
      body: "*"
    - selector: beaver.v1.AdminService.GetRollout
      get: /v1/servers/{name}/rollout
    - selector: beaver.v1.AdminService.PromoteRollout
      post: /v1/servers/{name}/rollout/promote
    - selector: beaver.v1.AdminService.AbortRollout
      post: /v1/servers/{name}/rollout/abort
    - selector: beaver.v1.AdminService.ListWorkers
      get: /v1/workers
    - selector: beaver.v1.AdminService.CreateToken
      post: /v1/tokens
      body: "*"
    - selector: beaver.v1.AdminService.ListTokens
      get: /v1/tokens
    - selector: beaver.v1.AdminService.RevokeToken
      delete: /v1/tokens/{id}
    - selector: beaver.v1.AdminService.PutSecret
      put: /v1/owners/{owner}/secrets/{name}
      body: "*"
    - selector: beaver.v1.AdminService.ListSecrets
      get: /v1/owners/{owner}/secrets
    - selector: beaver.v1.AdminService.RemoveSecret
      delete: /v1/owners/{owner}/secrets/{name}
    - selector: beaver.v1.AdminService.RotateVaultKey
      post: /v1/vault/rotate
    - selector: beaver.v1.AdminService.ListAudit
      get: /v1/audit
    - selector: beaver.v1.AdminService.PushGateway
      put: /v1/config
      body: "*"
    - selector: beaver.v1.AdminService.ListAgents
      get: /v1/agents
    - selector: beaver.v1.AdminService.GetAgent
      get: /v1/agents/{agent}/definition
    - selector: beaver.v1.AdminService.ClearAgent
      delete: /v1/agents/{agent}/conversation
    - selector: beaver.v1.AdminService.ListInterrupts
      get: /v1/interrupts
    - selector: beaver.v1.AdminService.ApproveInterrupt
      post: /v1/agents/{agent}/interrupts/{id}/approve
      body: "*"
    - selector: beaver.v1.AdminService.DenyInterrupt
      post: /v1/agents/{agent}/interrupts/{id}/deny
      body: "*"
    - selector: beaver.v1.AdminService.GetAuthorization
      get: /v1/agents/{agent}/interrupts/{id}/authorization
      response_body: authorization
    - selector: beaver.v1.AdminService.AddOwnerServer
      post: /v1/owners/{owner}/servers
      body: "*"
    - selector: beaver.v1.AdminService.ListOwnerServers
      get: /v1/owners/{owner}/servers
    - selector: beaver.v1.AdminService.RemoveOwnerServer
      delete: /v1/owners/{owner}/servers/{name}
      response_body: server
    - selector: beaver.v1.AdminService.ListConnections
      get: /v1/connections
    - selector: beaver.v1.AdminService.StartConnection
      post: /v1/connections/{provider}
    - selector: beaver.v1.AdminService.RemoveConnection
      delete: /v1/connections/{provider}
