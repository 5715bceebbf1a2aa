//! The running services' tools, for MCP clients.
