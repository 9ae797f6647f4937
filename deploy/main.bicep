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

@description('The password of PostgreSQL\'s administrator, with three of: upper case, lower case, digits, symbols.')
@secure()
@minLength(16)
param databasePassword string

@description('PostgreSQL\'s compute size, burstable or general purpose. Each replica opens up to 7 connections.')
param databaseSize string = 'Standard_B2s'

@description('A storage account to use. Empty makes a new one, with shared keys off.')
param existingAccount string = ''

param existingAccountGroup string = resourceGroup().name

@minLength(3)
@maxLength(56)
param queue string = 'reports'

@description('The OpenID Connect issuer. Empty leaves the token as the only way to sign in.')
param oidcIssuer string = ''

param oidcClientId string = ''

@secure()
param oidcClientSecret string = ''

@minValue(1)
param maxWorkers int = 10

@description('Jobs in flight per worker, which is also the queue length that adds a worker.')
@minValue(1)
param concurrency int = 4

var acrPull = '7f951dda-4ed3-4680-a7ca-43fe172d538d'
var accountName = empty(existingAccount) ? 'reportq${uniqueString(resourceGroup().id, name)}' : existingAccount
var accountGroup = empty(existingAccount) ? resourceGroup().name : existingAccountGroup
var roles = ['web', 'worker']

resource identities 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = [
  for role in roles: { name: '${name}-${role}', location: location }
]

resource images 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = if (!empty(registry)) {
  name: empty(registry) ? 'unused' : registry
}

resource pulls 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for (role, index) in roles: if (!empty(registry)) {
    scope: images
    name: guid(images.id, identities[index].id, acrPull)
    properties: {
      principalId: identities[index].properties.principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', acrPull)
    }
  }
]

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
    queueName: queue
    webPrincipal: identities[0].properties.principalId
    workerPrincipal: identities[1].properties.principalId
  }
  dependsOn: [account]
}

module database 'database.bicep' = {
  name: '${name}-database'
  params: { name: name, location: location, size: databaseSize, password: databasePassword }
}

resource logs 'Microsoft.OperationalInsights/workspaces@2022-10-01' = {
  name: '${name}-logs'
  location: location
  properties: { sku: { name: 'PerGB2018' }, retentionInDays: 30 }
}

resource apps 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: name
  location: location
  properties: {
    vnetConfiguration: { infrastructureSubnetId: database.outputs.appsSubnet }
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
    appLogsConfiguration: {
      destination: 'log-analytics'
      logAnalyticsConfiguration: { customerId: logs.properties.customerId, sharedKey: logs.listKeys().primarySharedKey }
    }
  }
}

var url = 'https://${name}-web.${apps.properties.defaultDomain}'

var settings = {
  AzureWebJobsStorage__queueServiceUri: storage.outputs.endpoints.queue
  AzureWebJobsStorage__blobServiceUri: storage.outputs.endpoints.blob
  AzureWebJobsStorage__credential: 'managedidentity'
  REPORTQ_QUEUE: queue
  REPORTQ_METRICS_LISTEN: '0.0.0.0:9090'
  REPORTQ_LOG_FORMAT: 'json'
}

var secrets = {
  REPORTQ_DATABASE_URL: 'postgres://reportq:${uriComponent(databasePassword)}@${database.outputs.host}/reportq?sslmode=verify-full'
}

var oidc = empty(oidcIssuer) ? {} : { REPORTQ_OIDC_ISSUER: oidcIssuer, REPORTQ_OIDC_CLIENT_ID: oidcClientId }
var oidcSecret = empty(oidcClientSecret) ? {} : { REPORTQ_OIDC_CLIENT_SECRET: oidcClientSecret }

module web 'app.bicep' = {
  name: '${name}-web'
  params: {
    name: name
    location: location
    role: 'web'
    image: image
    privateImage: !empty(registry)
    environmentId: apps.id
    settings: union(settings, oidc, { REPORTQ_PUBLIC_URL: url })
    secrets: union(secrets, oidcSecret, { REPORTQ_TOKEN: token })
    resources: { cpu: json('0.5'), memory: '1Gi' }
    // Never zero: web sends the messages that are owed, and those wake the workers.
    scale: { minReplicas: 1, maxReplicas: 3 }
  }
  dependsOn: [pulls]
}

module worker 'app.bicep' = {
  name: '${name}-worker'
  params: {
    name: name
    location: location
    role: 'worker'
    image: image
    privateImage: !empty(registry)
    environmentId: apps.id
    settings: union(settings, { REPORTQ_CONCURRENCY: string(concurrency) })
    secrets: secrets
    resources: { cpu: 2, memory: '4Gi' }
    scale: {
      minReplicas: 0
      maxReplicas: maxWorkers
      rules: [
        {
          name: 'queue-length'
          custom: {
            type: 'azure-queue'
            identity: identities[1].id
            metadata: {
              accountName: accountName
              queueName: queue
              queueLength: string(concurrency)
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

output url string = url
output account string = accountName
