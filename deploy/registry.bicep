// Lets the apps' identities pull from a container registry.

param name string

@description('The names of user-assigned identities in this resource group.')
param identities string[]

// A registry honours one of the two: the second when it has attribute-based access, and otherwise the first.
var acrPull = '7f951dda-4ed3-4680-a7ca-43fe172d538d'
var repositoryReader = 'b93aa761-3e63-49ed-ac28-beffa264f7ac'

var grants = flatten(map(
  identities,
  identity =>
    map([acrPull, repositoryReader], role => {
      identityId: resourceId('Microsoft.ManagedIdentity/userAssignedIdentities', identity)
      role: role
    })
))

resource registry 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = {
  name: name
}

resource pulls 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for grant in grants: {
    scope: registry
    name: guid(registry.id, grant.identityId, grant.role)
    properties: {
      principalId: reference(grant.identityId, '2023-01-31').principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', grant.role)
    }
  }
]
