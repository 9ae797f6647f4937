// One container app, which runs `reportq web` or `reportq worker` under its own identity.

param name string
param location string
param role 'web' | 'worker'
param image string
param privateImage bool
param environmentId string
param resources object
param scale object

@description('Environment variables, by name.')
param settings object

@description('Environment variables whose values are kept as secrets.')
@secure()
param secrets object

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: '${name}-${role}'
}

func secretName(variable string) string => toLower(replace(variable, '_', '-'))

// The first stable API version whose scale rules take an identity is newer than the types in Bicep 0.29.
#disable-next-line BCP081
resource app 'Microsoft.App/containerApps@2025-01-01' = {
  name: '${name}-${role}'
  location: location
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
  properties: {
    environmentId: environmentId
    workloadProfileName: 'Consumption'
    configuration: {
      activeRevisionsMode: 'Single'
      ingress: role == 'web' ? { external: true, targetPort: 8080, allowInsecure: false } : null
      registries: privateImage ? [{ server: split(image, '/')[0], identity: identity.id }] : []
      secrets: [for secret in items(secrets): { name: secretName(secret.key), value: secret.value }]
    }
    template: {
      // A worker lets its jobs finish for 20 s, and may take 5 s more to give the rest back.
      terminationGracePeriodSeconds: 30
      scale: scale
      containers: [
        {
          name: role
          image: image
          args: [role]
          resources: resources
          env: concat(
            [{ name: 'AzureWebJobsStorage__clientId', value: identity.properties.clientId }],
            map(items(settings), setting => { name: setting.key, value: setting.value }),
            map(items(secrets), secret => { name: secret.key, secretRef: secretName(secret.key) })
          )
          // Not /readyz: with the queue down, web still accepts jobs and must stay reachable.
          probes: [
            for probe in [{ type: 'Startup', period: 10 }, { type: 'Liveness', period: 5 }]: {
              type: probe.type
              httpGet: { path: '/healthz', port: role == 'web' ? 8080 : 9090 }
              periodSeconds: probe.period
              timeoutSeconds: 3
              failureThreshold: 10
            }
          ]
        }
      ]
    }
  }
}
