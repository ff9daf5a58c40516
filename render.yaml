# A Render Blueprint: one instance with a persistent disk. docs/deploy.md has the steps.
services:
  - type: web
    name: research-assistant
    runtime: docker
    plan: 2c-4g
    healthCheckPath: /api/health
    autoDeployTrigger: "off"
    disk:
      name: data
      mountPath: /data
      sizeGB: 10
    envVars:
      # The password of the account `admin`. Read it on the service's Environment page.
      - key: RESEARCH_ADMIN_PASSWORD
        generateValue: true
      - key: GEMINI_API_KEY
        sync: false
      - key: TAVILY_API_KEY
        sync: false
      # Render passes variables to the build too. This one lets the entry point take over the disk before it drops root.
      - key: START_AS
        value: root
