"""Offers research, the knowledge base, the citation check and the tools to MCP clients."""
