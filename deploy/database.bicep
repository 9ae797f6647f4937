// PostgreSQL, reachable only from the subnet that the apps run in.

param name string
param location string
param size string
@secure()
@minLength(16)
param password string

var subnets = [
  { name: 'apps', range: '10.0.0.0/23', service: 'Microsoft.App/environments', endpoints: [] }
  {
    name: 'database'
    range: '10.0.2.0/28'
    service: 'Microsoft.DBforPostgreSQL/flexibleServers'
    // The server archives its log through this. Azure adds it once, and a deployment that left it out would remove it.
    endpoints: [{ service: 'Microsoft.Storage' }]
  }
]

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: name
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.0.0.0/22'] }
    subnets: [
      for subnet in subnets: {
        name: subnet.name
        properties: {
          addressPrefix: subnet.range
          delegations: [{ name: subnet.name, properties: { serviceName: subnet.service } }]
          serviceEndpoints: subnet.endpoints
        }
      }
    ]
  }
}

resource zone 'Microsoft.Network/privateDnsZones@2020-06-01' = {
  name: '${name}.private.postgres.database.azure.com'
  location: 'global'

  resource link 'virtualNetworkLinks' = {
    name: name
    location: 'global'
    properties: { registrationEnabled: false, virtualNetwork: { id: network.id } }
  }
}

resource server 'Microsoft.DBforPostgreSQL/flexibleServers@2022-12-01' = {
  name: '${name}-${uniqueString(resourceGroup().id)}'
  location: location
  sku: { name: size, tier: startsWith(size, 'Standard_B') ? 'Burstable' : 'GeneralPurpose' }
  properties: {
    version: '15'
    administratorLogin: 'reportq'
    administratorLoginPassword: password
    storage: { storageSizeGB: 32 }
    backup: { backupRetentionDays: 14 }
    network: { delegatedSubnetResourceId: '${network.id}/subnets/database', privateDnsZoneArmResourceId: zone.id }
  }
  dependsOn: [zone::link]

  resource database 'databases' = {
    name: 'reportq'
    properties: { charset: 'UTF8', collation: 'en_US.utf8' }
  }
}

output host string = server.properties.fullyQualifiedDomainName
output appsSubnet string = '${network.id}/subnets/apps'
