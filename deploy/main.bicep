// ReportQ on Azure Container Apps, with Queue Storage, Blob Storage and PostgreSQL. See docs/deploy.md.

@description('The start of each resource\'s name.')
@minLength(2)
@maxLength(20)
param name string = 'reportq'

param location string = resourceGroup().location

@description('The image that the Dockerfile builds, with its registry and tag.')
param image string

@description('A container registry in this resource group that holds the image. Empty for a public image.')
param registry string = ''

@description('The operator\'s token.')
@secure()
@minLength(32)
param token string

@description('For a new server\'s administrator: 16 characters, with three of upper case, lower case, digits, symbols.')
@secure()
param databasePassword string = ''

@description('PostgreSQL\'s compute size, burstable or general purpose.')
param databaseSize string = 'Standard_B2s'

@description('The postgres: URL of a database to use. Empty makes a new server, in a new virtual network.')
@secure()
param existingDatabaseUrl string = ''

@description('With an existing database: the id of a subnet that reaches it, delegated to Microsoft.App/environments.')
param existingSubnet string = ''

@description('A storage account to use. Empty makes a new one, with shared keys off.')
param existingAccount string = ''

param existingAccountGroup string = resourceGroup().name

@minLength(3)
@maxLength(56)
param queue string = 'reports'

@description('The named queues, with their slots and any name as the configuration file has them.')
param queues { *: { slots: int, name: string? } } = {}

@description('The principal ids of managed identities or service principals that may send messages.')
param producers string[] = []

@description('The text of the configuration file.')
param config string = ''

@description('More environment variables for both apps, by name. They replace those that the template sets.')
param settings object = {}

@description('The same, for values that are kept as secrets.')
@secure()
param secrets object = {}

@description('Who is told when a job is poisoned. Empty makes no alert.')
param alertEmail string = ''

@description('The OpenID Connect issuer. Empty leaves the token as the only way to sign in.')
param oidcIssuer string = ''

param oidcClientId string = ''

@secure()
param oidcClientSecret string = ''

@minValue(0)
param minWorkers int = 0

@minValue(1)
param maxWorkers int = 10

@description('Jobs in flight per worker, which is also the queue length that adds a worker.')
@minValue(1)
param concurrency int = 4

@description('Seconds for which a stopping worker lets its jobs finish before it gives them back.')
@minValue(0)
@maxValue(590)
param stopGrace int = 20

var accountName = empty(existingAccount) ? 'reportq${uniqueString(resourceGroup().id, name)}' : existingAccount
var accountGroup = empty(existingAccount) ? resourceGroup().name : existingAccountGroup
var roles = ['web', 'worker']
var newDatabase = empty(existingDatabaseUrl)

var namedQueues = filter(items(queues), named => named.key != 'default')
var jobQueues = concat(
  [{ name: queue, slots: concurrency }],
  map(namedQueues, named => { name: named.value.?name ?? '${queue}-${named.key}', slots: named.value.slots })
)
// The apps may not create a queue, so this one waits for the first webhook. A long name leaves no room for it.
var webhookQueue = contains(queues, 'webhooks') || length(queue) > 47 ? [] : [{ name: '${queue}-webhooks', slots: 64 }]
var workQueues = concat(jobQueues, webhookQueue)

resource identities 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = [
  for role in roles: { name: '${name}-${role}', location: location }
]

module pulls 'registry.bicep' = if (!empty(registry)) {
  name: '${name}-registry'
  params: { name: registry, identities: map(roles, role => '${name}-${role}') }
  dependsOn: [identities]
}

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = if (empty(existingAccount)) {
  name: accountName
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: {
    allowSharedKeyAccess: false
    allowBlobPublicAccess: false
    minimumTlsVersion: 'TLS1_2'
    supportsHttpsTrafficOnly: true
  }
}

module storage 'storage.bicep' = {
  name: '${name}-storage'
  scope: resourceGroup(accountGroup)
  params: {
    accountName: accountName
    workQueues: map(workQueues, each => each.name)
    producerQueues: filter(map(jobQueues, each => each.name), each => each != '${queue}-webhooks')
    producerPrincipals: producers
    webPrincipal: identities[0].properties.principalId
    workerPrincipal: identities[1].properties.principalId
  }
  dependsOn: [account]
}

module database 'database.bicep' = if (newDatabase) {
  name: '${name}-database'
  params: { name: name, location: location, size: databaseSize, password: databasePassword }
}

resource logs 'Microsoft.OperationalInsights/workspaces@2022-10-01' = {
  name: '${name}-logs'
  location: location
  properties: { sku: { name: 'PerGB2018' }, retentionInDays: 30 }
}

var subnet = newDatabase ? database.outputs.appsSubnet : existingSubnet

resource apps 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: name
  location: location
  properties: {
    vnetConfiguration: empty(subnet) ? null : { infrastructureSubnetId: subnet }
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
    appLogsConfiguration: {
      destination: 'log-analytics'
      logAnalyticsConfiguration: { customerId: logs.properties.customerId, sharedKey: logs.listKeys().primarySharedKey }
    }
  }
}

var url = 'https://${name}-web.${apps.properties.defaultDomain}'

var commonSettings = {
  AzureWebJobsStorage__queueServiceUri: storage.outputs.endpoints.queue
  AzureWebJobsStorage__blobServiceUri: storage.outputs.endpoints.blob
  AzureWebJobsStorage__credential: 'managedidentity'
  REPORTQ_QUEUE: queue
  REPORTQ_METRICS_LISTEN: '0.0.0.0:9090'
  REPORTQ_LOG_FORMAT: 'json'
  REPORTQ_CONCURRENCY: concurrency
  // Each slot may hold a downloaded upload, and a worker has 8 GiB of disk, of which reports need some.
  REPORTQ_MAX_UPLOAD: '${min(4000, 6000 / concurrency)}MB'
}

var commonSecrets = {
  REPORTQ_DATABASE_URL: newDatabase
    ? 'postgres://reportq:${uriComponent(databasePassword)}@${database.outputs.host}/reportq?sslmode=verify-full'
    : existingDatabaseUrl
}

var oidc = empty(oidcIssuer) ? {} : { REPORTQ_OIDC_ISSUER: oidcIssuer, REPORTQ_OIDC_CLIENT_ID: oidcClientId }
var oidcSecret = empty(oidcClientSecret) ? {} : { REPORTQ_OIDC_CLIENT_SECRET: oidcClientSecret }

module worker 'app.bicep' = {
  name: '${name}-worker'
  params: {
    name: name
    location: location
    role: 'worker'
    image: image
    privateImage: !empty(registry)
    environmentId: apps.id
    settings: union(commonSettings, settings)
    secrets: union(commonSecrets, secrets)
    config: config
    stopGrace: stopGrace
    resources: { cpu: 2, memory: '4Gi' }
    scale: {
      minReplicas: minWorkers
      maxReplicas: maxWorkers
      // The rule that asks for the most workers decides.
      rules: [
        for (each, index) in workQueues: {
          name: 'queue-${index}'
          custom: {
            type: 'azure-queue'
            identity: identities[1].id
            metadata: {
              accountName: accountName
              queueName: each.name
              queueLength: string(each.slots)
              // A running job's message is hidden, and must keep its worker alive.
              queueLengthStrategy: 'all'
            }
          }
        }
      ]
    }
  }
  dependsOn: [pulls]
}

module web 'app.bicep' = {
  name: '${name}-web'
  params: {
    name: name
    location: location
    role: 'web'
    image: image
    privateImage: !empty(registry)
    environmentId: apps.id
    settings: union(commonSettings, oidc, { REPORTQ_PUBLIC_URL: url }, settings)
    secrets: union(commonSecrets, oidcSecret, { REPORTQ_TOKEN: token }, secrets)
    config: config
    stopGrace: stopGrace
    resources: { cpu: json('0.5'), memory: '1Gi' }
    // Never zero: web sends the messages in the outbox, and those wake the workers.
    scale: { minReplicas: 1, maxReplicas: 3 }
  }
  // Workers first, so that they know every kind that web accepts.
  dependsOn: [worker]
}

module alert 'alert.bicep' = if (!empty(alertEmail)) {
  name: '${name}-alert'
  params: { name: name, location: location, logsId: logs.id, email: alertEmail }
}

output url string = url
output account string = accountName
