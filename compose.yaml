# docker compose up
# Settings come from .env, if there is one. docs/deploy.md has the rest.
name: research-assistant

services:
  research:
    build: .
    image: research-assistant
    pull_policy: build
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    env_file:
      - path: .env
        required: false
    environment:
      # These win over a .env that was written for running without a container.
      PORT: "8501"
      RESEARCH_DATA_DIR: /data/research
      HF_HOME: /data/models
      RESEARCH_MODEL: ${RESEARCH_MODEL:-}
      OLLAMA_HOST: ${CONTAINER_OLLAMA_HOST:-http://ollama:11434}
    ports:
      - ${BIND:-127.0.0.1}:${PORT:-8501}:8501
    volumes:
      - data:/data

  # RESEARCH_MODEL=ollama:llama3.2 docker compose --profile ollama up
  ollama:
    profiles: [ollama]
    image: ollama/ollama
    restart: unless-stopped
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 5s

  ollama-pull:
    profiles: [ollama]
    image: ollama/ollama
    depends_on:
      ollama:
        condition: service_healthy
    environment:
      OLLAMA_HOST: http://ollama:11434
      MODELS: ${RESEARCH_MODEL:-}
    entrypoint:
      - sh
      - -ec
      - |
        for model in $$(echo "$$MODELS" | tr , ' '); do
          case "$$model" in
            ollama) ollama pull llama3.2 ;;
            ollama:*) ollama pull "$${model#ollama:}" ;;
          esac
        done

volumes:
  data:
  ollama:
