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

@description('The text of the configuration file, or nothing.')
param config string

@description('Seconds for which a stopping worker lets its jobs finish.')
param stopGrace int

// A changed secret makes no revision by itself, and running replicas would keep the old one. So every deployment does.
param revision string = utcNow('yyyyMMddHHmmss')

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: '${name}-${role}'
}

func secretName(variable string) string => toLower(replace(variable, '_', '-'))

// A secret is the only way to give a container a file.
var configSecrets = empty(config) ? [] : [{ name: 'config-file', value: config }]
var configFile = { secretRef: 'config-file', path: 'reportq.toml' }

var ownSettings = union(
  { REPORTQ_STOP_GRACE: '${stopGrace}s' },
  empty(config) ? {} : { REPORTQ_CONFIG: '/etc/reportq/${configFile.path}' }
)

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
      secrets: concat(
        configSecrets,
        map(items(secrets), secret => { name: secretName(secret.key), value: secret.value })
      )
    }
    template: {
      revisionSuffix: 'r${revision}'
      // After the grace, a worker may take 5 s more to give its jobs back.
      terminationGracePeriodSeconds: stopGrace + 10
      scale: scale
      volumes: empty(config) ? [] : [{ name: 'config', storageType: 'Secret', secrets: [configFile] }]
      containers: [
        {
          name: role
          image: image
          args: [role]
          resources: resources
          volumeMounts: empty(config) ? [] : [{ volumeName: 'config', mountPath: '/etc/reportq' }]
          env: concat(
            map(
              items(union(ownSettings, { AzureWebJobsStorage__clientId: identity.properties.clientId }, settings)),
              setting => { name: setting.key, value: string(setting.value) }
            ),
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
