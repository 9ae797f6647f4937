// An email when a job is poisoned. Storage has no metric for a single queue, so the alert reads the apps' logs.

param name string
param location string
param logsId string
param email string

resource operators 'Microsoft.Insights/actionGroups@2023-01-01' = {
  name: '${name}-operators'
  location: 'global'
  properties: {
    enabled: true
    groupShortName: take(name, 12)
    emailReceivers: [{ name: 'operator', emailAddress: email, useCommonAlertSchema: true }]
  }
}

resource poisonings 'Microsoft.Insights/scheduledQueryRules@2022-06-15' = {
  name: '${name}-poisonings'
  location: location
  kind: 'LogAlert'
  properties: {
    description: 'A job has gone to a poison queue. The dashboard\'s poison page has the cause, and replays it.'
    enabled: true
    severity: 2
    scopes: [logsId]
    evaluationFrequency: 'PT15M'
    windowSize: 'PT15M'
    // The table does not exist until the apps have logged a line.
    skipQueryValidation: true
    criteria: {
      allOf: [
        {
          query: 'ContainerAppConsoleLogs_CL | where Log_s contains \'"message":"poisoned"\''
          timeAggregation: 'Count'
          operator: 'GreaterThan'
          threshold: 0
        }
      ]
    }
    actions: { actionGroups: [operators.id] }
  }
}
