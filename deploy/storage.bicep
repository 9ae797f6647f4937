// The queues and the container, and who may do what to each. No role covers the whole account.

param accountName string

@description('Each gets a poison queue beside it.')
param workQueues string[]

param webPrincipal string
param workerPrincipal string
param producerPrincipals string[]

@description('The work queues that producers may send to.')
param producerQueues string[]

var queueReader = '19e7f393-937e-4f77-808e-94535e297925'
var queueSender = 'c6a89b2d-59bc-44d0-9896-0f6e12d7b80a'
// The least built-in role that may update a message, which is how a lease is renewed.
var queueContributor = '974c5e8b-45b9-4653-ba55-5f855dd0fb88'
var blobContributor = 'ba92f5b4-2d11-453d-a403-e96b0029c9fe'

var queueNames = flatten(map(workQueues, queue => [queue, '${queue}-poison']))

var ownGrants = flatten(map(
  workQueues,
  queue => [
    { queue: queue, principal: webPrincipal, role: queueSender }
    { queue: queue, principal: webPrincipal, role: queueReader }
    { queue: queue, principal: workerPrincipal, role: queueContributor }
    { queue: '${queue}-poison', principal: webPrincipal, role: queueContributor }
    { queue: '${queue}-poison', principal: workerPrincipal, role: queueContributor }
  ]
))

var producerGrants = flatten(map(
  producerQueues,
  queue => map(producerPrincipals, principal => { queue: queue, principal: principal, role: queueSender })
))

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' existing = {
  name: accountName
}

resource queues 'Microsoft.Storage/storageAccounts/queueServices/queues@2023-01-01' = [
  for name in queueNames: { name: '${accountName}/default/${name}' }
]

resource container 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-01-01' = {
  name: '${accountName}/default/reportq'
}

resource queueRoles 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for grant in concat(ownGrants, producerGrants): {
    scope: queues[indexOf(queueNames, grant.queue)]
    name: guid(queues[indexOf(queueNames, grant.queue)].id, grant.principal, grant.role)
    properties: {
      principalId: grant.principal
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', grant.role)
    }
  }
]

resource containerRoles 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for principal in [webPrincipal, workerPrincipal]: {
    scope: container
    name: guid(container.id, principal, blobContributor)
    properties: {
      principalId: principal
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', blobContributor)
    }
  }
]

output endpoints object = account.properties.primaryEndpoints
