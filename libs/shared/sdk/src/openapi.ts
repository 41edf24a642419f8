// Generated from docs/openapi.json by `npm run docs`. Change the routes, not this file.

export interface paths {
  '/v1/agents': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List sub-agents */
    get: operations['AgentsController_listAgents'];
    put?: never;
    /** Create a sub-agent, which ends with this key */
    post: operations['AgentsController_createAgent'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/agents/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    /** Pause, resume or archive a sub-agent */
    patch: operations['AgentsController_updateAgent'];
    trace?: never;
  };
  '/v1/applied': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List what `skillyard apply` made */
    get: operations['AppliedController_list'];
    put?: never;
    /** Record that `skillyard apply` makes an item, and may prune it */
    post: operations['AppliedController_record'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/applied/forget': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Delete an item's record, so that it is never pruned */
    post: operations['AppliedController_forget'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/applied/compare': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Tell whether a value that cannot be read back has a given digest */
    post: operations['AppliedController_compare'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/calls/{id}/approve': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Approve a held call */
    post: operations['ApprovalsController_approve'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/calls/{id}/reject': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Reject a held call */
    post: operations['ApprovalsController_reject'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/audit': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List audit entries, newest first */
    get: operations['AuditController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/audit/export': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Download the chain with its checkpoints, as JSON Lines */
    get: operations['AuditController_export'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/audit/export.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Download the matching entries for a spreadsheet, newest first */
    get: operations['AuditController_exportCsv'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/tenants/{id}/audit': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Download a tenant's chain, which outlives the tenant */
    get: operations['AuditController_exportOfTenant'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/audit/checkpoint': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Get a signed checkpoint over the chain so far, to keep elsewhere */
    get: operations['AuditController_checkpoint'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/audit/verify': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Check the stored chain */
    get: operations['AuditController_verify'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/skills': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List skills */
    get: operations['SkillsController_list'];
    put?: never;
    /** Install a skill */
    post: operations['AuthoringController_install'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/installations/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read the state of a slow install */
    get: operations['AuthoringController_installation'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/skills/check': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Load a skill without installing it */
    post: operations['AuthoringController_check'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/skills/test': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Run a skill's own tests in a sandbox */
    post: operations['AuthoringController_test'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/calls': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List calls, newest first */
    get: operations['CallsController_list'];
    put?: never;
    /** Call a tool */
    post: operations['CallsController_submit'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/calls/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read a call, waiting up to waitMs for it to end */
    get: operations['CallsController_get'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/calls/{id}/cancel': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Cancel a call */
    post: operations['CallsController_cancel'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/calls/{id}/events': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Follow a call's status and output as server-sent events */
    get: operations['CallsController_events'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/calls/{id}/artifacts/{artifactId}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Download an artifact */
    get: operations['CallsController_artifact'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/activity': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List calls and refusals, newest first */
    get: operations['ActivityController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/activity/export.csv': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Download the matching calls and refusals for a spreadsheet, newest first */
    get: operations['ActivityController_exportCsv'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/activity/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read a call or a refusal */
    get: operations['ActivityController_get'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/connectors': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the skills that are connectors */
    get: operations['ConnectorsController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/connectors/import': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Install the servers of an MCP client's file */
    post: operations['ConnectorsController_import'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/connectors/import/plan': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Say what importing an MCP client's file would do */
    post: operations['ConnectorsController_plan'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/connectors/{name}/logs': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read the end of what a connector's stdio servers printed, for its 20 latest users */
    get: operations['ConnectorsController_logs'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/connectors/{name}/check': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Compare an MCP server's tools and prompts with the pinned ones */
    post: operations['ConnectorsController_check'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/connectors/{name}/accept': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Pin what a check showed */
    post: operations['ConnectorsController_accept'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/consent': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read an MCP client's request, in the browser where it began */
    get: operations['ConsentController_describe'];
    put?: never;
    /** Grant or refuse an MCP client's request */
    post: operations['ConsentController_decide'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/users/{user}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    /** Delete an end user's keys, secrets, workspace, calls and other data */
    delete: operations['ErasureController_deleteUser'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/tenants/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read a tenant's settings */
    get: operations['TenantsController_get'];
    put?: never;
    post?: never;
    /** Delete a tenant and everything it has but its audit chain */
    delete: operations['ErasureController_deleteTenant'];
    options?: never;
    head?: never;
    /** Set a tenant's limits, private hosts and tiers */
    patch: operations['TenantsController_update'];
    trace?: never;
  };
  '/v1/events': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read events, oldest first; with "Accept: text/event-stream", follow them */
    get: operations['EventsController_read'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/skills/keys': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the skills that take a key, as FERAL does */
    get: operations['FeralKeysController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/skills/{name}/key': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Set a skill's key, as FERAL does */
    post: operations['FeralKeysController_set'];
    /** Remove a skill's key, as FERAL does */
    delete: operations['FeralKeysController_remove'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/skills': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the skills that this key may call, as FERAL does */
    get: operations['FeralSkillsController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/skills/reload': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Scan the watched folders now */
    post: operations['FeralSkillsController_reload'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/files/{path}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Download a workspace file */
    get: operations['FilesController_get'];
    /** Upload the body as a workspace file */
    put: operations['FilesController_put'];
    post?: never;
    /** Delete a workspace file */
    delete: operations['FilesController_remove'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/skills/generate': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Have the tenant's model write a skill, and queue it for review */
    post: operations['GenerationController_generate'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/healthz': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** The process is alive */
    get: operations['HealthController_alive'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/readyz': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Postgres and Redis answer and, under `serve`, the worker has started */
    get: operations['HealthController_ready'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/workers': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the live workers */
    get: operations['HealthController_workers'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/me': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Describe this key or person */
    get: operations['KeysController_me'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/keys': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List keys */
    get: operations['KeysController_list'];
    put?: never;
    /** Create a key */
    post: operations['KeysController_create'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/keys/check': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Get the warnings that a key with these rights would get now */
    post: operations['KeysController_check'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/keys/names': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the ids and names of keys and people */
    get: operations['KeysController_listNames'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/keys/{id}/dependents': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Count the agents and schedules that end with a key */
    get: operations['KeysController_dependents'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/keys/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    /** Revoke a key */
    delete: operations['KeysController_revoke'];
    options?: never;
    head?: never;
    /** Change a key's rights, which ends its sub-agents that have more */
    patch: operations['KeysController_update'];
    trace?: never;
  };
  '/api/marketplace/search': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Search the marketplace */
    get: operations['MarketplaceController_search'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/marketplace/catalog': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Browse the marketplace */
    get: operations['MarketplaceController_catalog'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/marketplace/installed': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the skills installed from the marketplace */
    get: operations['MarketplaceController_installed'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/marketplace/preview': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Verify an item and show what it can reach */
    post: operations['MarketplaceController_preview'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/marketplace/install': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Install a previewed item */
    post: operations['MarketplaceController_install'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/marketplace/update/{name}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Update a skill; one that asks for more needs an install_token */
    post: operations['MarketplaceController_update'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/marketplace/uninstall/{name}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    /** Remove a skill that came from the marketplace */
    delete: operations['MarketplaceController_uninstall'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/marketplace/pins/{publisher}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    /** Forget a publisher's pinned key */
    delete: operations['MarketplaceController_unpin'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/master-key/rotate': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Move every stored key under the current master key */
    post: operations['MasterKeyController_rotate'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/mcp': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Announces changes of the MCP server's lists to a client that has a session id */
    get: operations['McpController_stream'];
    put?: never;
    /** The MCP server (Streamable HTTP) */
    post: operations['McpController_handle'];
    /** Tells MCP clients that there is no session to end */
    delete: operations['McpController_end'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/model': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read the model's settings, without its key */
    get: operations['ModelController_get'];
    /** Set the tenant's language model */
    put: operations['ModelController_set'];
    post?: never;
    /** Remove the model and its key */
    delete: operations['ModelController_remove'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/oauth/providers': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the OAuth providers that skills name */
    get: operations['OAuthController_listProviders'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/oauth/connections': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List OAuth connections, without their tokens */
    get: operations['OAuthController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/oauth/connections/{name}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Make a link that connects an account */
    post: operations['OAuthController_start'];
    /** Forget a connection's tokens */
    delete: operations['OAuthController_remove'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/oauth/connect/{token}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Send the holder of a link to the provider */
    get: operations['OAuthController_connect'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/oauth/client.json': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Skillyard's metadata as a client of MCP servers' OAuth providers */
    get: operations['OAuthController_clientMetadata'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/oauth/callback': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Where the provider sends the browser back */
    get: operations['OAuthController_callback'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/sso': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read the tenant's OpenID Connect provider */
    get: operations['PeopleController_provider'];
    /** Connect an OpenID Connect provider, or change its roles */
    put: operations['PeopleController_setProvider'];
    post?: never;
    /** Disconnect the provider, which ends everyone's sessions and grants */
    delete: operations['PeopleController_removeProvider'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/people': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the people who have signed in */
    get: operations['PeopleController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/people/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    /** Disable or enable a person */
    patch: operations['PeopleController_update'];
    trace?: never;
  };
  '/v1/policy': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read the policy */
    get: operations['PolicyController_current'];
    /** Replace the policy with a new version */
    put: operations['PolicyController_save'];
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/policy/defaults': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read the rules of each tier, which the policy may tighten */
    get: operations['PolicyController_defaults'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/policy/versions': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the policy's versions, newest first */
    get: operations['PolicyController_versions'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/policy/test': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Replay a draft over recent calls and refusals, and show what would change */
    post: operations['PolicyController_replay'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/catalog': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the registry's approved items */
    get: operations['RegistryController_catalog'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/item/{ref}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read an item with its signature */
    get: operations['RegistryController_item'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/blobs/{sha256}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Download a bundle */
    get: operations['RegistryController_blob'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/auth/github/register_pubkey': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Register the tenant's signing key */
    post: operations['RegistryController_registerKey'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/publisher/key': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read the tenant's registered public key */
    get: operations['RegistryController_registeredKey'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/publish': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Submit a signed bundle for review */
    post: operations['RegistryController_publish'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/publisher/submissions': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the tenant's submissions */
    get: operations['RegistryController_submissions'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/review/queue': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the submissions that wait for review */
    get: operations['RegistryController_queue'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/review/{id}/approve': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Make a submission public */
    post: operations['RegistryController_approve'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/review/{id}/reject': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Turn a submission down */
    post: operations['RegistryController_reject'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/v1/review/{id}/quarantine': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Withdraw an item */
    post: operations['RegistryController_quarantine'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/drafts': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the drafts that wait for review */
    get: operations['ReviewController_list'];
    put?: never;
    /** Queue a program that worked for review as a skill */
    post: operations['ReviewController_keep'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/drafts/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read a draft with its files */
    get: operations['ReviewController_get'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/skills/pending': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the drafts, as FERAL does */
    get: operations['ReviewController_pending'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/skills/approve': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Install a draft */
    post: operations['ReviewController_approve'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/api/skills/reject': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Discard a draft */
    post: operations['ReviewController_reject'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/runs': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List runs, newest first */
    get: operations['RunsController_list'];
    put?: never;
    /** Start an agent run: 200 when it has ended, 202 when not */
    post: operations['RunsController_start'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/runs/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read a run with its steps */
    get: operations['RunsController_get'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/runs/{id}/events': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Follow a run's progress as server-sent events */
    get: operations['RunsController_events'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/runs/{id}/cancel': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Cancel a run and the calls it is waiting for */
    post: operations['RunsController_cancel'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/instances': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the live kernels, browsers and MCP servers */
    get: operations['InstancesController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/instances/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    /** End an instance, and any call that is running in it */
    delete: operations['InstancesController_end'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/schedules': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List reminders, tasks, subscriptions and skills' crons */
    get: operations['SchedulesController_list'];
    put?: never;
    /** Create a reminder, or a task with this key's rights */
    post: operations['SchedulesController_create'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/schedules/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Read a schedule */
    get: operations['SchedulesController_get'];
    put?: never;
    post?: never;
    /** Delete a schedule */
    delete: operations['SchedulesController_remove'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/schedules/{id}/pause': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Pause a schedule */
    post: operations['SchedulesController_pause'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/schedules/{id}/resume': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Resume a schedule */
    post: operations['SchedulesController_resume'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/secrets/{name}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    /** Set a secret */
    put: operations['SecretsController_set'];
    post?: never;
    /** Delete a secret */
    delete: operations['SecretsController_remove'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/secrets/check': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Get the warnings that a secret with this name and these hosts would get now */
    post: operations['SecretsController_check'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/secrets': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List secrets, without their values */
    get: operations['SecretsController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/session': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Trade the key for a session cookie */
    post: operations['SessionsController_open'];
    /** End the session */
    delete: operations['SessionsController_close'];
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/session/links': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Make a link that signs in to the console once */
    post: operations['SessionsController_link'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/session/redeem': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Trade a link's token for a session cookie */
    post: operations['SessionsController_redeem'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/session/token': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Trade the code of a program's sign-in for a bearer token */
    post: operations['SessionsController_login'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/skills/{name}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Get a skill */
    get: operations['SkillsController_get'];
    put?: never;
    post?: never;
    /** Remove a skill */
    delete: operations['SkillsController_remove'];
    options?: never;
    head?: never;
    /** Enable or disable a skill, mark it repeatable, or turn on a shared skill's crons */
    patch: operations['SkillsController_update'];
    trace?: never;
  };
  '/v1/skills/{name}/rollback': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Make an earlier version the current one */
    post: operations['SkillsController_rollBack'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/skills/{name}/versions': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List a skill's versions, newest first */
    get: operations['SkillsController_versions'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/skills/{name}/versions/{digest}/files': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Get a version's files */
    get: operations['SkillsController_files'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/session/options': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Find out where people sign in */
    get: operations['SsoSignInController_options'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/sso/{tenant}/start': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Send the browser to the tenant's provider */
    get: operations['SsoSignInController_start'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/sso/{tenant}/callback': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Where the provider sends the browser back */
    get: operations['SsoSignInController_callback'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/stats/calls': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Count calls, errors, refusals and latency over time */
    get: operations['StatsController_calls'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/stats/queues': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** Count unfinished calls by tier; for the operator, every tenant's */
    get: operations['StatsController_queues'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/stats/limits': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the limits in use, fullest first */
    get: operations['StatsController_limits'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/tenants': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List tenants */
    get: operations['TenantsController_list'];
    put?: never;
    /** Create a tenant */
    post: operations['TenantsController_create'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/tenants/{id}/keys': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Issue a new admin key for a tenant */
    post: operations['TenantsController_issueAdminKey'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/tools': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List the tools that this key may call */
    get: operations['ToolsController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/turns': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Run the tool calls in a model's reply */
    post: operations['TurnsController_run'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/webhooks': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List webhooks, with how their deliveries stand */
    get: operations['WebhooksController_list'];
    put?: never;
    /** Send events to an address, as Standard Webhooks */
    post: operations['WebhooksController_create'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/webhooks/{id}/deliveries': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    /** List a webhook's last 100 attempts, newest first */
    get: operations['WebhooksController_deliveries'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/webhooks/{id}/test': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    /** Send a test event now, and tell how the endpoint answered */
    post: operations['WebhooksController_test'];
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/webhooks/{id}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post?: never;
    /** Delete a webhook */
    delete: operations['WebhooksController_remove'];
    options?: never;
    head?: never;
    /** Change a webhook, which keeps its deliveries */
    patch: operations['WebhooksController_update'];
    trace?: never;
  };
}
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    AcceptChanges: {
      digest: components['schemas']['Label'];
    };
    ActivityItem: components['schemas']['Call'] | components['schemas']['Refusal'];
    ActivityPage: {
      items: components['schemas']['ActivityItem'][];
      nextCursor: string | null;
    };
    Agent: {
      id: components['schemas']['Id'];
      name: string;
      description: string;
      instructions: string;
      /** @enum {string} */
      status: 'active' | 'paused' | 'archived';
      user: string | null;
      /** @description Its own key, derived from its creator’s. Its calls are listed under it. */
      keyId: components['schemas']['Id'];
      maxTier: components['schemas']['Tier'];
      tools: string[] | null;
      createdAt: components['schemas']['Time'];
      /** @description When its key was revoked or expired. It then does nothing more, whatever its `status`. */
      endedAt: components['schemas']['Time'] | null;
    };
    AgentPage: {
      items: components['schemas']['Agent'][];
      nextCursor: string | null;
    };
    AgentPatch: {
      /** @enum {string} */
      status: 'active' | 'paused' | 'archived';
    };
    AgentWithWarnings: {
      id: components['schemas']['Id'];
      name: string;
      description: string;
      instructions: string;
      /** @enum {string} */
      status: 'active' | 'paused' | 'archived';
      user: string | null;
      /** @description Its own key, derived from its creator’s. Its calls are listed under it. */
      keyId: components['schemas']['Id'];
      maxTier: components['schemas']['Tier'];
      tools: string[] | null;
      createdAt: components['schemas']['Time'];
      /** @description When its key was revoked or expired. It then does nothing more, whatever its `status`. */
      endedAt: components['schemas']['Time'] | null;
      warnings: components['schemas']['Warnings'];
    };
    AppliedItem: {
      /** @enum {string} */
      kind: 'key' | 'secret' | 'skill' | 'webhook' | 'model' | 'sso';
      name: components['schemas']['Label'];
      /** @description Of one user's secret. */
      user?: components['schemas']['Label'];
      /** @description Of a key or webhook, once it is complete. */
      id?: components['schemas']['Id'];
      createdBy: string;
      createdAt: components['schemas']['Time'];
    };
    AppliedItemPage: {
      items: components['schemas']['AppliedItem'][];
      nextCursor: string | null;
    };
    ApprovalDecision: {
      /** @description `key:ID`. */
      by: string;
      /** @description The person's email, or the key's name. */
      name: string | null;
      approved: boolean;
      reason: string | null;
      at: components['schemas']['Time'];
    };
    ApprovalRule: {
      /** @description `group:NAME`, a verified email, or `key:NAME`, which is saved as `key:ID`. */
      from: components['schemas']['Label'][];
      /** @description How many different approvers it takes. Default: 1. */
      count?: number;
    };
    Artifact: {
      id: components['schemas']['Id'];
      name: string;
      contentType: string;
      size: number;
      /** @description Its path on the gateway. */
      url: string;
      /** @description True if its content was masked. No tool then takes it as a file. */
      redacted?: boolean;
    };
    AuditEntry: {
      tenantId: components['schemas']['Id'];
      /** @description Counts from 1. Only a forged entry has a lower number. */
      seq: number;
      at: components['schemas']['Time'];
      actor: string;
      action: string;
      callId?: components['schemas']['Id'];
      details: components['schemas']['JsonObject'];
      hash: string;
    };
    AuditEntryPage: {
      items: components['schemas']['AuditEntry'][];
      nextCursor: string | null;
      warnings?: components['schemas']['Warnings'];
    };
    AuditLine:
      | {
          tenantId: components['schemas']['Id'];
          /** @description Counts from 1. Only a forged entry has a lower number. */
          seq: number;
          at: components['schemas']['Time'];
          actor: string;
          action: string;
          callId?: components['schemas']['Id'];
          details: components['schemas']['JsonObject'];
          hash: string;
          /** @constant */
          type: 'entry';
        }
      | {
          tenantId: components['schemas']['Id'];
          seq: number;
          hash: string;
          at: components['schemas']['Time'];
          /** @description Ed25519, as 64 hex digits. */
          publicKey: string;
          signature: string;
          /** @constant */
          type: 'checkpoint';
          /** @constant */
          last?: true;
          exportedAt?: components['schemas']['Time'];
          exportSignature?: string;
        };
    AuditVerdict:
      | {
          /** @constant */
          intact: true;
          entries: number;
          checkpoint: components['schemas']['Checkpoint'];
          /** @description It holds every entry committed before this. */
          exportedAt: components['schemas']['Time'];
        }
      | {
          /** @constant */
          intact: false;
          firstBadSeq: number;
          error: string;
        };
    Call: {
      id: components['schemas']['Id'];
      tool: string;
      tier: components['schemas']['Tier'];
      status: components['schemas']['CallStatus'];
      /** @description Text for the model. */
      output: string;
      /** @description The structured result. */
      data: unknown;
      /** @description Text to show with the output, such as the fields that stood beside a skill's `data`. */
      note?: string;
      error: components['schemas']['CallError'] | null;
      truncated: boolean;
      /** @description True if the tool itself cut or altered its output, so that no `output.txt` holds the whole. */
      incomplete?: boolean;
      artifacts: components['schemas']['Artifact'][];
      /** @description The hosts it contacted. */
      hosts: string[];
      /** @description For an HTTP tool that got a reply. */
      response?: components['schemas']['HttpResponse'];
      /** @description An MCP tool's content blocks, unless that is one plain text. In place of its bytes, a block has `artifactId`. */
      content?: components['schemas']['JsonObject'][];
      /** @description True if its kernel, browser or MCP server was started again, without the earlier state. */
      restarted?: boolean;
      args: components['schemas']['JsonObject'];
      risk: components['schemas']['Risk'] | null;
      decision: components['schemas']['Decision'];
      approval: {
        url: string;
        expiresAt: components['schemas']['Time'];
        /** @description Its rehearsal or prediction has yet to arrive in `risk`. */
        rehearsing: boolean;
        decidedBy: string | null;
        /** @description The name of the key that decided. */
        decidedByName: string | null;
        decidedAt: components['schemas']['Time'] | null;
        reason: string | null;
        decisions: components['schemas']['ApprovalDecision'][];
        /** @description While it waits for named approvers: how many more, and who is left. */
        needed: {
          count: number;
          from: string[];
        } | null;
        /** @description While it waits for them: why the reader may not approve it. */
        cannotApprove: string | null;
      } | null;
      /** @description Who cancelled it, or the call that made it: `key:ID` or `operator`. */
      cancelledBy: string | null;
      /** @description The name of that key. */
      cancelledByName: string | null;
      keyId: components['schemas']['Id'];
      keyName: string | null;
      user: string | null;
      session: string | null;
      parentId: components['schemas']['Id'] | null;
      /** @description The skill version it is pinned to. */
      skillDigest: string | null;
      dryRun: boolean;
      /** @description True once the policy's `redact` has masked some of what the call stored. */
      redacted: boolean;
      attempt: number;
      createdAt: components['schemas']['Time'];
      startedAt: components['schemas']['Time'] | null;
      finishedAt: components['schemas']['Time'] | null;
    };
    CallError: {
      code: string;
      message: string;
    };
    CallEvent:
      | {
          /** @constant */
          event: 'status';
          data: components['schemas']['Call'];
        }
      | {
          /** @constant */
          event: 'output';
          data: components['schemas']['OutputChunk'];
        };
    CallPage: {
      items: components['schemas']['Call'][];
      nextCursor: string | null;
    };
    CallRequest: {
      tool: components['schemas']['Label'];
      /** @default {} */
      args?: components['schemas']['JsonObject'];
      /** @description The agent's end user. */
      user?: components['schemas']['Label'];
      /** @description Groups the calls of one conversation. */
      session?: components['schemas']['Label'];
      /** @default 30000 */
      waitMs?: number;
      timeoutMs?: number;
      dryRun?: boolean;
    };
    /** @enum {string} */
    CallStatus:
      | 'awaiting_approval'
      | 'queued'
      | 'running'
      | 'succeeded'
      | 'failed'
      | 'timed_out'
      | 'cancelled'
      | 'rejected'
      | 'interrupted';
    CallSummary: {
      /** @description Calls that ended. */
      calls: number;
      /** @description Those that failed, timed out or were interrupted. */
      errors: number;
      /** @description Calls that were refused, which `calls` does not include. */
      refused: number;
      /** @description From queueing to the end, to within 10%. */
      p50Ms: number | null;
      p95Ms: number | null;
    };
    Checkpoint: {
      tenantId: components['schemas']['Id'];
      seq: number;
      hash: string;
      at: components['schemas']['Time'];
      /** @description Ed25519, as 64 hex digits. */
      publicKey: string;
      signature: string;
    };
    ClientMetadata: {
      client_id: string;
      client_name: string;
      redirect_uris: string[];
      grant_types: string[];
      response_types: string[];
      token_endpoint_auth_method: string;
    };
    Comparison:
      | {
          /** @constant */
          kind: 'secret';
          name: components['schemas']['Label'];
          user?: components['schemas']['Label'];
          /** @description The SHA-256 of the value as JSON, with its keys sorted. */
          digest: components['schemas']['Digest'];
        }
      | {
          /** @constant */
          kind: 'skill';
          name: components['schemas']['Label'];
          /** @description The SHA-256 of the value as JSON, with its keys sorted. */
          digest: components['schemas']['Digest'];
        }
      | {
          /** @enum {string} */
          kind: 'webhook-secret' | 'webhook-headers';
          id: components['schemas']['Id'];
          /** @description The SHA-256 of the value as JSON, with its keys sorted. */
          digest: components['schemas']['Digest'];
        }
      | {
          /** @constant */
          kind: 'sso-secret';
          /** @description The SHA-256 of the value as JSON, with its keys sorted. */
          digest: components['schemas']['Digest'];
        };
    ComparisonResult: {
      matches: boolean;
    };
    Connector: {
      name: string;
      format: string;
      description: string;
      digest: string;
      tools: string[];
    };
    ConnectorPage: {
      items: components['schemas']['Connector'][];
      nextCursor: string | null;
    };
    Consent: {
      /** @description CONTROLLED for an agent, unless given. */
      maxTier?: components['schemas']['Tier'];
      /** @description Globs of the tools it may call. */
      tools?: components['schemas']['Label'][];
      /** @description From the consent page's address. */
      request: string;
      allow: boolean;
    };
    ConsentRequest: {
      clientId: string;
      /** @description The client's own word. */
      clientName: string | null;
      /** @description Where the browser takes the grant. */
      redirectUri: string;
      grantDays: number;
    };
    ConsentResult: {
      /** @description Where the browser goes next. */
      url: string;
      warnings: components['schemas']['Warnings'];
    };
    CreatedSchedule: {
      id: components['schemas']['Id'];
      kind: components['schemas']['ScheduleKind'];
      name: string;
      status: components['schemas']['ScheduleStatus'];
      /** @description Its timing, in words. */
      when: string;
      timeZone: string;
      /** @description A reminder's `text`, a task's `tool` and `args`, or what a subscription watches. */
      details: components['schemas']['JsonObject'];
      /** @description The key whose rights it has. */
      keyId: components['schemas']['Id'];
      user: string | null;
      /** @description The skill whose manifest declares it. */
      skill: string | null;
      nextAt: components['schemas']['Time'] | null;
      lastFiredAt: components['schemas']['Time'] | null;
      lastCallId: components['schemas']['Id'] | null;
      /** @description A call that waits for approval, and that the schedule waits for. */
      heldCallId: components['schemas']['Id'] | null;
      lastError: string | null;
      createdAt: components['schemas']['Time'];
      warnings?: components['schemas']['Warnings'];
    };
    CreatedTenant: {
      id: components['schemas']['Id'];
      slug: string;
      createdAt: components['schemas']['Time'];
      limits: components['schemas']['TenantLimits'];
      /** @description Non-public hosts that the named tools (globs) of this tenant may reach. */
      privateHosts: {
        host: components['schemas']['HostPattern'];
        tools: components['schemas']['Label'][];
      }[];
      /** @description Replaces tier defaults for this tenant, and may loosen them. */
      tiers: components['schemas']['TierOverrides'];
      /** @description Tool name to tier; may lower it. */
      toolTiers: {
        [key: string]: components['schemas']['Tier'];
      };
      /** @description JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`. */
      jwtBindings: {
        issuer: components['schemas']['Issuer'];
        audience: components['schemas']['Label'];
      }[];
      adminKey: string;
    };
    CreatedWebhook: {
      id: components['schemas']['Id'];
      url: string;
      types: string[];
      /** @enum {string} */
      format: 'standard' | 'slack';
      headerNames: string[];
      createdAt: components['schemas']['Time'];
      /** @description Deliveries still being tried, and audit entries still to come. */
      pending: number;
      /** @description The entry that its feed was last told to start at, if any. */
      fromSeq: number | null;
      /** @description The first audit entry that it has not accepted. Null unless it takes `audit.entry`. */
      nextSeq: number | null;
      /** @description Deliveries that were given up. */
      failed: number;
      lastError: string | null;
      /** @description When it last accepted an event or a test. */
      lastDeliveredAt: components['schemas']['Time'] | null;
      /** @description When it answered 410 Gone. Nothing more is sent to it. */
      disabledAt: components['schemas']['Time'] | null;
      warnings: components['schemas']['Warnings'];
      /** @description Verifies the Standard Webhooks signature. Shown once. */
      secret: string;
    };
    Decision: {
      /** @enum {string} */
      effect: 'allow' | 'ask' | 'deny';
      reason: string;
      /** @description Index of the deciding rule; null when a default decided. */
      rule: number | null;
      policyVersion: number;
      /** @description Who must approve the call. */
      approval?: components['schemas']['ApprovalRule'];
      /** @description For a skill's command: a rule for `shell` that its approvers must meet too. */
      shellApproval?: components['schemas']['ApprovalRule'];
      /** @description The only hosts the call may reach. */
      hosts?: string[];
      /** @description The addresses that its sandbox may open with a socket. */
      tcp?: string[];
      /** @description The secrets whose placeholders its command gets. */
      secrets?: string[];
    };
    DeclaredSecret: {
      name: string;
      hosts: string[];
      optional?: boolean;
      hasDefault?: boolean;
    };
    /** @enum {string} */
    DialectName: 'openai' | 'openai-responses' | 'anthropic' | 'gemini' | 'wasp';
    Digest: string;
    Draft: {
      id: components['schemas']['Id'];
      name: string;
      /** @description What made it: `learned`, `generated`, `proposed` or `kept`. */
      origin: string;
      /** @enum {string} */
      status: 'pending' | 'approved' | 'rejected';
      description: string;
      format: string;
      version: string;
      tools: {
        id: string;
        description: string;
        tier: components['schemas']['Tier'];
        inputSchema: components['schemas']['JsonObject'];
      }[];
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The addresses that its code would open with a socket. */
      tcp?: string[];
      /** @description Why it is proposed, and how it was checked. */
      evidence: components['schemas']['JsonObject'];
      /** @description The version that it changes. */
      baseDigest: string | null;
      /** @description Why its last approval failed. */
      lastError: string | null;
      createdBy: string;
      createdAt: components['schemas']['Time'];
    };
    DraftChoice: {
      /** @description The draft's name, or its id. */
      skill_id?: unknown;
    };
    DraftDecision: {
      /** @constant */
      ok: true;
      skill_id: string;
      /** @constant */
      registered?: true;
      /** @constant */
      rejected?: true;
      /** @description The install's warnings, if any, such as steps that will fail as things are. */
      warnings?: string[];
    };
    DraftDetail: {
      id: components['schemas']['Id'];
      name: string;
      /** @description What made it: `learned`, `generated`, `proposed` or `kept`. */
      origin: string;
      /** @enum {string} */
      status: 'pending' | 'approved' | 'rejected';
      description: string;
      format: string;
      version: string;
      tools: {
        id: string;
        description: string;
        tier: components['schemas']['Tier'];
        inputSchema: components['schemas']['JsonObject'];
      }[];
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The addresses that its code would open with a socket. */
      tcp?: string[];
      /** @description Why it is proposed, and how it was checked. */
      evidence: components['schemas']['JsonObject'];
      /** @description The version that it changes. */
      baseDigest: string | null;
      /** @description Why its last approval failed. */
      lastError: string | null;
      createdBy: string;
      createdAt: components['schemas']['Time'];
      files: {
        [key: string]: string;
      };
      /** @description The tools that a pending sequence calls, in order. */
      steps: {
        tool: string;
        /** @description Null if the tool is gone. */
        tier: components['schemas']['Tier'] | null;
      }[];
      /** @description The steps that would fail as things are. */
      warnings: string[];
    };
    DraftPage: {
      items: components['schemas']['Draft'][];
      nextCursor: string | null;
    };
    Event: {
      /** @description Also a cursor: pass it back to read on from here. */
      id: string;
      type: string;
      at: components['schemas']['Time'];
      user: string | null;
      data: components['schemas']['JsonObject'];
    };
    EventPage: {
      items: components['schemas']['Event'][];
      nextCursor: string | null;
      warnings?: components['schemas']['Warnings'];
    };
    FeralKeyList: {
      /** @constant */
      ok: true;
      needs_key: {
        skill_id: string;
        name: string;
        auth_type: string;
        has_key: boolean;
      }[];
      configured: string[];
    };
    FeralKeyState: {
      /** @constant */
      ok: true;
      skill_id: string;
      has_key: boolean;
    } & {
      [key: string]: unknown;
    };
    FeralManifest: {
      skill_id: string;
      draft_id: string;
    } & {
      [key: string]: unknown;
    };
    FeralReload: {
      /** @constant */
      ok: true;
      skill_id?: string;
      broken?: {
        path: string;
        error: string;
      }[];
    };
    FeralSkill: {
      skill_id: string;
      name: string;
      description: string;
      version: string;
      categories: string[];
      trigger_phrases: string[];
      endpoint_count: number;
      endpoints: {
        id: string;
        method: string;
        description: string;
        read_only: boolean;
      }[];
    };
    FeralSkillList: components['schemas']['FeralSkill'][];
    FileInfo: {
      /** @description Where tools find it. */
      path: string;
      size: number;
      sha256: string;
    };
    GeneratedDraft: {
      /** @constant */
      ok: true;
      manifest: {
        skill_id: string;
        draft_id: string;
        evidence: {
          tests: components['schemas']['TestReport'];
        } & {
          [key: string]: unknown;
        };
      } & {
        [key: string]: unknown;
      };
      /** @constant */
      needs_approval: true;
    };
    /** @default {} */
    GenerationRequest: {
      /** @description What the skill should do. */
      capability?: string | null;
      /** @description The service that it should use. */
      service?: string | null;
    };
    Headers: {
      [key: string]: string;
    };
    Health: {
      /** @constant */
      status: 'ok';
    };
    HostPattern: string;
    HttpResponse: {
      status: number;
      /** @description By lower-case name, without cookies or credentials. */
      headers: {
        [key: string]: string;
      };
      /** @description The headers that the API's document describes. */
      declared?: string[];
    };
    /** Format: uuid */
    Id: string;
    Identity: {
      tenant: {
        id: components['schemas']['Id'];
        slug: string;
      };
      keyId: components['schemas']['Id'];
      name: string;
      /** @enum {string} */
      role: 'agent' | 'reviewer' | 'admin' | 'operator';
      /** @description A person may hold several. */
      roles: ('agent' | 'reviewer' | 'admin' | 'operator')[];
      maxTier: components['schemas']['Tier'];
      user: string | null;
      person: components['schemas']['Person'] | null;
    };
    ImportPlan: {
      items: {
        name: string;
        /** @description How it runs, where each credential goes, and whether its code sees it. */
        notes: string[];
        /** @description Why it cannot be imported. */
        error?: string;
      }[];
      skipped: {
        name: string;
        reason: string;
      }[];
      /** @description The placeholders that have neither a value nor a default. */
      missingVariables: string[];
      /** @description All of its placeholders. */
      variables: string[];
    };
    ImportRequest: {
      /** @description An MCP client's file: its text, or its JSON. */
      config: string | components['schemas']['JsonObject'];
      /**
       * @description The values for its placeholders, such as `${env:NAME}` and `${input:NAME}`, by name.
       * @default {}
       */
      variables?: {
        [key: string]: string;
      };
      /** @description The names of the servers to take. */
      only?: components['schemas']['Label'][];
    };
    ImportResult: {
      items: {
        name: string;
        /** @enum {string} */
        status: 'installed' | 'failed';
        error?: string;
        /** @description False if it was already installed like this. */
        changed?: boolean;
        tools?: number;
        /** @description False if an admin has disabled it. An import does not enable it. */
        enabled?: boolean;
        warnings?: string[];
        /** @description The version that each package is pinned to. */
        packages?: {
          [key: string]: string;
        };
        /** @description How it runs, where each credential goes, and whether its code sees it. */
        notes: string[];
      }[];
      skipped: {
        name: string;
        reason: string;
      }[];
    };
    InstallResult: {
      name: string;
      version: string;
      /** @description Identifies this version by its content. */
      digest: string;
      format: string;
      description: string;
      tools: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
        /** @description Why it cannot be called. */
        unavailable?: string;
      }[];
      /** @description An MCP server's prompts and its requests for resources, by the names that keys and rules use. */
      unlistedTools?: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
      }[];
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The addresses that its code may open with a socket. */
      tcp?: string[];
      warnings: string[];
      /**
       * @description The version that had this name until now.
       * @default null
       */
      replaced: {
        version: string;
        /** @description Identifies this version by its content. */
        digest: string;
        format: string;
      } | null;
      /**
       * @description False if the skill is disabled, which an install undoes only if asked.
       * @default true
       */
      enabled: boolean;
    };
    Installation: {
      id: components['schemas']['Id'];
      /** @enum {string} */
      status: 'installing' | 'installed' | 'failed';
      skill?: components['schemas']['InstallResult'];
      error?: {
        code: string;
        message: string;
      };
    };
    InstalledSkill: {
      name: string;
      version: string;
      /** @description Identifies this version by its content. */
      digest: string;
      format: string;
      description: string;
      tools: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
        /** @description Why it cannot be called. */
        unavailable?: string;
      }[];
      /** @description An MCP server's prompts and its requests for resources, by the names that keys and rules use. */
      unlistedTools?: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
      }[];
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The addresses that its code may open with a socket. */
      tcp?: string[];
      warnings: string[];
    };
    Instance: {
      id: components['schemas']['Id'];
      kind: components['schemas']['InstanceKind'];
      /** @description The kernel's or browser session's name, or the connector's. */
      name: string;
      user: string | null;
      /** @description A call is running in it. */
      busy: boolean;
      /** @description The key that made its last call. */
      keyId: components['schemas']['Id'];
      workerId: components['schemas']['Id'];
      startedAt: components['schemas']['Time'];
      /** @description When its last call started. */
      lastUsedAt: components['schemas']['Time'];
    };
    /** @enum {string} */
    InstanceKind: 'kernel' | 'browser' | 'mcp';
    InstancePage: {
      items: components['schemas']['Instance'][];
      nextCursor: string | null;
    };
    IssuedKey: {
      id: components['schemas']['Id'];
      name: string;
      /** @description How the key starts, if that was recorded. */
      prefix: string | null;
      role: components['schemas']['Role'];
      maxTier: components['schemas']['Tier'];
      tools: string[] | null;
      user: string | null;
      /** @description `key:ID` of the key or person that made it, if that was recorded. */
      createdBy: string | null;
      /** @description The key or person that it ends with, if it is derived from one. */
      parentId: components['schemas']['Id'] | null;
      /** @description The OAuth client, if this is a grant. */
      clientId: string | null;
      createdAt: components['schemas']['Time'];
      expiresAt: components['schemas']['Time'] | null;
      revokedAt: components['schemas']['Time'] | null;
      /** @description Shown once; only a hash is kept. */
      key: string;
    };
    IssuedKeyWithWarnings: {
      id: components['schemas']['Id'];
      name: string;
      /** @description How the key starts, if that was recorded. */
      prefix: string | null;
      role: components['schemas']['Role'];
      maxTier: components['schemas']['Tier'];
      tools: string[] | null;
      user: string | null;
      /** @description `key:ID` of the key or person that made it, if that was recorded. */
      createdBy: string | null;
      /** @description The key or person that it ends with, if it is derived from one. */
      parentId: components['schemas']['Id'] | null;
      /** @description The OAuth client, if this is a grant. */
      clientId: string | null;
      createdAt: components['schemas']['Time'];
      expiresAt: components['schemas']['Time'] | null;
      revokedAt: components['schemas']['Time'] | null;
      /** @description Shown once; only a hash is kept. */
      key: string;
      warnings: components['schemas']['Warnings'];
    };
    /** @description As in the `iss` of the provider's tokens. */
    Issuer: components['schemas']['Label'];
    JsonObject: {
      [key: string]: unknown;
    };
    KeepProgram: {
      /** @description A call of `run_code` that succeeded. */
      callId: components['schemas']['Id'];
      name: string;
      /** @description What it does, for the models that will call it. */
      description: string;
      /** @description The schema of its `args`. Default: those of the call, each required and of the same type. */
      inputSchema?: components['schemas']['JsonObject'];
    };
    Key: {
      id: components['schemas']['Id'];
      name: string;
      /** @description How the key starts, if that was recorded. */
      prefix: string | null;
      role: components['schemas']['Role'];
      maxTier: components['schemas']['Tier'];
      tools: string[] | null;
      user: string | null;
      /** @description `key:ID` of the key or person that made it, if that was recorded. */
      createdBy: string | null;
      /** @description The key or person that it ends with, if it is derived from one. */
      parentId: components['schemas']['Id'] | null;
      /** @description The OAuth client, if this is a grant. */
      clientId: string | null;
      createdAt: components['schemas']['Time'];
      expiresAt: components['schemas']['Time'] | null;
      revokedAt: components['schemas']['Time'] | null;
    };
    KeyCheck: {
      role: components['schemas']['Role'];
      /** @description Globs of the tools it may call. */
      tools?: components['schemas']['Label'][];
      maxTier: components['schemas']['Tier'];
    };
    /** @description What a key made, itself or through its agents, and what therefore ends with it. */
    KeyDependents: {
      agents: number;
      schedules: number;
    };
    KeyName: {
      id: components['schemas']['Id'];
      name: string;
    };
    KeyNamePage: {
      items: components['schemas']['KeyName'][];
      nextCursor: string | null;
    };
    KeyPage: {
      items: components['schemas']['Key'][];
      nextCursor: string | null;
    };
    KeyPatch: {
      maxTier?: components['schemas']['Tier'];
      /** @description Null for every tool. */
      tools?: components['schemas']['Label'][] | null;
      /** @description Null for no expiry. */
      expiresAt?: components['schemas']['Time'] | null;
    };
    KeyWithWarnings: {
      id: components['schemas']['Id'];
      name: string;
      /** @description How the key starts, if that was recorded. */
      prefix: string | null;
      role: components['schemas']['Role'];
      maxTier: components['schemas']['Tier'];
      tools: string[] | null;
      user: string | null;
      /** @description `key:ID` of the key or person that made it, if that was recorded. */
      createdBy: string | null;
      /** @description The key or person that it ends with, if it is derived from one. */
      parentId: components['schemas']['Id'] | null;
      /** @description The OAuth client, if this is a grant. */
      clientId: string | null;
      createdAt: components['schemas']['Time'];
      expiresAt: components['schemas']['Time'] | null;
      revokedAt: components['schemas']['Time'] | null;
      warnings: components['schemas']['Warnings'];
    };
    Label: string;
    /** @enum {string} */
    Lane: 'in-process' | 'sandbox';
    LimitUse: {
      /**
       * @description Those of tools and skills are hourly.
       * @enum {string}
       */
      kind: 'tool' | 'skill' | 'unfinished';
      name: string;
      used: number;
      limit: number;
    };
    LimitUsePage: {
      items: components['schemas']['LimitUse'][];
      nextCursor: string | null;
    };
    LinkToken: {
      /** @description From a sign-in link. */
      token: components['schemas']['Label'];
    };
    /** @enum {string} */
    LogLevel: 'debug' | 'info' | 'notice' | 'warning' | 'error' | 'critical' | 'alert' | 'emergency';
    Login: {
      /** @description A bearer token. */
      token: string;
      expiresAt: components['schemas']['Time'];
    };
    LoginCode: {
      /** @description What the browser brought to the program's port. */
      code: components['schemas']['Label'];
      verifier: components['schemas']['Label'];
    };
    MarketCatalog: {
      items: components['schemas']['MarketItem'][];
      total: number;
    };
    /** @default {} */
    MarketChoice: {
      /** @description Only `skill`. */
      kind?: string;
      /** @description The item's name or id. */
      id?: components['schemas']['Label'];
      /** @description Another name for `id`. */
      skill_id?: components['schemas']['Label'];
      /** @description From the preview. */
      install_token?: unknown;
      /** @description Always refused. */
      source_url?: unknown;
    };
    MarketInstall: {
      name: string;
      version: string;
      /** @description Identifies this version by its content. */
      digest: string;
      format: string;
      description: string;
      tools: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
        /** @description Why it cannot be called. */
        unavailable?: string;
      }[];
      /** @description An MCP server's prompts and its requests for resources, by the names that keys and rules use. */
      unlistedTools?: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
      }[];
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The addresses that its code may open with a socket. */
      tcp?: string[];
      warnings: string[];
      /**
       * @description The version that had this name until now.
       * @default null
       */
      replaced: {
        version: string;
        /** @description Identifies this version by its content. */
        digest: string;
        format: string;
      } | null;
      /**
       * @description False if the skill is disabled, which an install undoes only if asked.
       * @default true
       */
      enabled: boolean;
      /** @constant */
      success: true;
      skill_id: string;
      hosts: string[];
    };
    MarketItem: {
      id: components['schemas']['Label'];
      /** @default skill */
      kind: string;
      name: components['schemas']['Label'];
      version: components['schemas']['Label'];
      /** @default  */
      description: string;
      publisher: components['schemas']['Label'];
      /** @default 0 */
      downloads: number;
      /**
       * @description The registry's badge. It says nothing of the signature.
       * @default false
       */
      verified: boolean;
      /** @default  */
      created_at: string;
      /**
       * @description `submitted`, `approved`, `rejected` or `quarantined`.
       * @default approved
       */
      status: string;
      /** @default public */
      visibility: string;
    };
    MarketPreview: {
      /** @constant */
      success: true;
      /** @default skill */
      kind: string;
      id: components['schemas']['Label'];
      name: components['schemas']['Label'];
      version: components['schemas']['Label'];
      /** @default  */
      description: string;
      publisher: components['schemas']['Label'];
      permissions: string[];
      permission_details: {
        id: string;
        label: string;
        description: string;
        known: boolean;
      }[];
      /** @description The only hosts that its calls can reach. */
      hosts: string[];
      /** @description The only secrets that its calls can use. */
      secrets: components['schemas']['DeclaredSecret'][];
      /** @constant */
      permissions_source: 'bundle';
      changes: components['schemas']['PermissionChanges'] | null;
      warnings: string[];
      signature: {
        verified: boolean;
        sha256: string;
        publisher: string;
        publisher_key: string;
        reason: string;
      };
      install_token: string;
      /** @description Seconds. */
      expires_in: number;
    };
    MarketResults: {
      results: components['schemas']['MarketItem'][];
    };
    MarketSkill: {
      permissions: string[];
      permission_details: {
        id: string;
        label: string;
        description: string;
        known: boolean;
      }[];
      /** @description The only hosts that its calls can reach. */
      hosts: string[];
      /** @description The only secrets that its calls can use. */
      secrets: components['schemas']['DeclaredSecret'][];
      skill_id: string;
      name: string;
      version: string;
      description: string;
      publisher: string;
      publisher_key: string;
      sha256: string;
      installed_at: string;
      /** @description The registry has taken this version back. It still runs. */
      withdrawn: boolean;
    };
    MarketSkillList: {
      skills: components['schemas']['MarketSkill'][];
    };
    MarketSuccess: {
      /** @constant */
      success: true;
    };
    MarketUpdate: {
      /** @constant */
      success: true;
      skill_id: string;
      version: string;
      /** @description False if there is no newer version. */
      updated: boolean;
      changes: components['schemas']['PermissionChanges'] | null;
      /** @description The install's warnings, if a version was installed. */
      warnings?: string[];
    };
    MasterKeyRotation: {
      /** @description Keys that were under another master key. */
      moved: number;
    };
    McpEvent: {
      /** @constant */
      event: 'message';
      data: components['schemas']['McpMessage'];
    };
    /** @description A JSON-RPC message, as the Model Context Protocol defines it. */
    McpMessage: {
      /** @constant */
      jsonrpc: '2.0';
    } & {
      [key: string]: unknown;
    };
    Model: {
      provider: components['schemas']['Provider'];
      model: string;
      baseUrl: string;
      predict: boolean;
      options?: components['schemas']['JsonObject'];
      /** @description Changes with every save, also of the key alone. */
      updatedAt: components['schemas']['Time'];
    };
    ModelWithWarnings: {
      provider: components['schemas']['Provider'];
      model: string;
      baseUrl: string;
      predict: boolean;
      options?: components['schemas']['JsonObject'];
      /** @description Changes with every save, also of the key alone. */
      updatedAt: components['schemas']['Time'];
      warnings: components['schemas']['Warnings'];
    };
    NewAgent: {
      name: components['schemas']['Label'];
      /**
       * @description What it is for.
       * @default
       */
      description?: string;
      /**
       * @description Its standing instructions.
       * @default
       */
      instructions?: string;
      /** @description CONTROLLED for an agent, unless given. */
      maxTier?: components['schemas']['Tier'];
      /** @description Globs of the tools it may call. */
      tools?: components['schemas']['Label'][];
      /** @description The end user that it belongs to. */
      user?: components['schemas']['Label'];
    };
    NewAppliedItem: {
      /** @enum {string} */
      kind: 'key' | 'secret' | 'skill' | 'webhook' | 'model' | 'sso';
      name: components['schemas']['Label'];
      /** @description Of one user's secret. */
      user?: components['schemas']['Label'];
      /** @description Of a key or webhook, once it is complete. */
      id?: components['schemas']['Id'];
    };
    NewFeralKey: {
      key: string;
    };
    NewKey: {
      name: components['schemas']['Label'];
      role: components['schemas']['Role'];
      /** @description CONTROLLED for an agent, unless given. */
      maxTier?: components['schemas']['Tier'];
      /** @description Globs of the tools it may call. */
      tools?: components['schemas']['Label'][];
      /** @description Fixes the key to one end user. */
      user?: components['schemas']['Label'];
      expiresAt?: components['schemas']['Time'];
    };
    NewModel: {
      /** @description `openai` and `openai-compatible` both mean any Chat Completions API, and `openai-responses` any Responses API. */
      provider: components['schemas']['Provider'];
      model: components['schemas']['Label'];
      /**
       * Format: uri
       * @description Default: the provider's own.
       */
      baseUrl?: string;
      /** @description Kept in the vault. Leave it out to keep the stored one. */
      apiKey?: string;
      /**
       * @description Predict the consequences of RESTRICTED and PRIVILEGED calls.
       * @default true
       */
      predict?: boolean;
      /** @description Fields merged into every request, under the provider's own names. `null` removes a field. */
      options?: components['schemas']['JsonObject'];
    };
    NewOAuthLink: {
      /** @description Without a user, the connection serves the whole tenant. */
      user?: components['schemas']['Label'];
    };
    NewPublisherKey: {
      pubkey_hex: components['schemas']['PublicKey'];
    };
    NewSchedule:
      | {
          /** @constant */
          kind: 'reminder';
          text: string;
          /** @description When it first fires: an ISO time, or a phrase such as "friday at 9am". */
          at?: string;
          /** @description An interval ("2h"), a phrase ("every weekday at 9am") or a cron expression. */
          repeat?: string;
          /** @description An IANA name. Default: the server's setting. */
          timeZone?: string;
          /** @description The end user that it is for. */
          user?: components['schemas']['Label'];
        }
      | {
          /** @constant */
          kind: 'task';
          name: components['schemas']['Label'];
          /** @description The tool to call each time. */
          tool?: components['schemas']['Label'];
          args?: components['schemas']['JsonObject'];
          /** @description Instead of `tool`: what an agent should do. */
          instruction?: string;
          /** @description When it first fires: an ISO time, or a phrase such as "friday at 9am". */
          at?: string;
          /** @description An interval ("2h"), a phrase ("every weekday at 9am") or a cron expression. */
          repeat?: string;
          /** @description An IANA name. Default: the server's setting. */
          timeZone?: string;
          /** @description The end user that it is for. */
          user?: components['schemas']['Label'];
        };
    NewSecret: {
      value: string;
      /** @description Default: those in the skills that declare it. */
      hosts?: components['schemas']['HostPattern'][];
      /** @description Makes it one user's own, which wins over the tenant's. */
      user?: components['schemas']['Label'];
      /**
       * @description Allows it in request bodies.
       * @default false
       */
      inBody?: boolean;
      /**
       * @description Hands code the real value instead of a placeholder.
       * @default false
       */
      expose?: boolean;
    };
    NewSso: {
      issuer: components['schemas']['Issuer'];
      clientId: components['schemas']['Label'];
      /** @description Accepts JWTs of this audience as bearer tokens. */
      audience?: components['schemas']['Label'];
      /** @description A claim, or a path such as `realm_access.roles`. Default: `groups`. */
      groupsClaim?: components['schemas']['Label'];
      /** @description Asked for beside `openid`. Default: `email`, `profile`, and `groups` if the provider has it. */
      scopes?: string[];
      /** @description The role of each group, or of a verified email. */
      roles: {
        [key: string]: components['schemas']['Role'];
      };
      /** @description For people with the role `agent`. Default: CONTROLLED. */
      maxTier?: components['schemas']['Tier'];
      /** @description If left out, it stays as long as the issuer and client do. Null removes it. */
      clientSecret?: string | null;
    };
    NewTenant: {
      slug: string;
    };
    NewWebhook: {
      /** Format: uri */
      url: string;
      /**
       * @description The event types to send; empty for all but `audit.entry`.
       * @default []
       */
      types?: components['schemas']['Label'][];
      /**
       * @description `slack` sends readable messages, for an incoming webhook.
       * @default standard
       * @enum {string}
       */
      format?: 'standard' | 'slack';
      /**
       * @description Sent with each request. The values are encrypted, and never shown.
       * @default {}
       */
      headers?: components['schemas']['Headers'];
      /** @description The signing secret. Default: a new one. */
      secret?: string;
      /** @description With `audit.entry`: the first entry to send. Default: the next that is made. */
      fromSeq?: number;
    };
    OAuthConnection: {
      name: string;
      /** @description Null for the whole tenant. */
      user: string | null;
      updatedAt: components['schemas']['Time'];
    };
    OAuthConnectionPage: {
      items: components['schemas']['OAuthConnection'][];
      nextCursor: string | null;
    };
    OAuthLink: {
      /** @description Whoever opens it connects their account. */
      url: string;
      expiresAt: components['schemas']['Time'];
    };
    OAuthProvider: {
      /** @description Also the secret that holds its client, as `ID:SECRET`. */
      name: string;
      skill: string;
      /** @enum {string} */
      grant: 'authorization_code' | 'client_credentials';
      scopes: string[];
      /** @description Whether that secret is set. */
      hasClient: boolean;
      /** @description To register with the provider. */
      redirectUri: string;
    };
    OAuthProviderPage: {
      items: components['schemas']['OAuthProvider'][];
      nextCursor: string | null;
    };
    OutputChunk: {
      /** @enum {string} */
      stream: 'stdout' | 'stderr';
      text: string;
      /** @description The report of an MCP server that the text stands for. */
      progress?: {
        progress: number;
        total?: number;
        message?: string;
      };
      /** @description A log message of an MCP server, if the MCP client asked for those. */
      log?: {
        level: components['schemas']['LogLevel'];
        logger?: string;
        data: unknown;
      };
      /**
       * @description The MCP server runs the call as a task.
       * @constant
       */
      task?: true;
    };
    PendingDrafts: {
      pending: components['schemas']['FeralManifest'][];
    };
    /** @description Against the installed skill: permission words, `host:NAME`, `tcp:ADDRESS`, `secret:NAME`, `secret:NAME@HOST`, and what is held less tightly, such as `tier:TOOL`. */
    PermissionChanges: {
      from_version: string;
      added: string[];
      removed: string[];
    };
    Person: {
      /** @description Also their `keyId`. */
      id: components['schemas']['Id'];
      issuer: string;
      subject: string;
      email: string | null;
      emailVerified: boolean;
      groups: string[];
      /** @description What their groups give them. With none, they have no entry. */
      roles: components['schemas']['Role'][];
      /** @description The end user that they are fixed to as an agent. */
      user: string;
      disabled: boolean;
      /** @description When the provider issued their latest sign-in or token. */
      lastSeenAt: components['schemas']['Time'];
      createdAt: components['schemas']['Time'];
    };
    PersonPage: {
      items: components['schemas']['Person'][];
      nextCursor: string | null;
    };
    PersonPatch: {
      /** @description Disabling ends their sessions, grants and sub-agents. */
      disabled: boolean;
    };
    PolicyDraft: {
      /**
       * @description Tightens the tier defaults.
       * @default {}
       */
      tiers?: components['schemas']['TierOverrides'];
      /** @description The first that matches decides. */
      rules: components['schemas']['Rule'][];
      /** @description What is masked in stored calls, within a minute of their end. */
      redact?: components['schemas']['Redact'];
      /** @description 0 until a policy is first set. */
      version?: number;
      createdBy?: string | null;
      createdAt?: components['schemas']['Time'] | null;
      warnings?: components['schemas']['Warnings'];
    };
    PolicyOutcome: {
      /** @enum {string} */
      effect: 'allow' | 'ask' | 'deny';
      reason: string;
      /** @description Index of the deciding rule; null when a default decided. */
      rule: number | null;
      /** @description Who must approve the call. */
      approval?: components['schemas']['ApprovalRule'];
      /** @description The only hosts the call may reach. */
      hosts?: string[];
      /** @description The addresses that its sandbox may open with a socket. */
      tcp?: string[];
      /** @description The secrets whose placeholders its command gets. */
      secrets?: string[];
      tier: components['schemas']['Tier'];
      audited: boolean;
      perHour: number | null;
      /**
       * @description Gives each its own `perHour`. Default: the tenant shares it.
       * @enum {string}
       */
      per?: 'user' | 'key';
    };
    PolicyVersion: {
      /**
       * @description Tightens the tier defaults.
       * @default {}
       */
      tiers: components['schemas']['TierOverrides'];
      /** @description The first that matches decides. */
      rules: components['schemas']['Rule'][];
      /** @description What is masked in stored calls, within a minute of their end. */
      redact?: components['schemas']['Redact'];
      /** @description 0 until a policy is first set. */
      version: number;
      createdBy: string | null;
      createdAt: components['schemas']['Time'] | null;
    };
    PolicyVersionPage: {
      items: components['schemas']['PolicyVersion'][];
      nextCursor: string | null;
    };
    PolicyVersionWithWarnings: {
      /**
       * @description Tightens the tier defaults.
       * @default {}
       */
      tiers: components['schemas']['TierOverrides'];
      /** @description The first that matches decides. */
      rules: components['schemas']['Rule'][];
      /** @description What is masked in stored calls, within a minute of their end. */
      redact?: components['schemas']['Redact'];
      /** @description 0 until a policy is first set. */
      version: number;
      createdBy: string | null;
      createdAt: components['schemas']['Time'] | null;
      warnings: components['schemas']['Warnings'];
    };
    Problem: {
      type: string;
      title: string;
      status: number;
      detail: string;
      /** @description Stable; programs branch on it. */
      code: string;
      /** @description The cause, as a sentence. */
      error: string;
    } & {
      [key: string]: unknown;
    };
    /** @enum {string} */
    Provider: 'openai' | 'openai-compatible' | 'openai-responses' | 'anthropic' | 'gemini';
    PublicKey: string;
    PublicationForm: {
      /**
       * Format: binary
       * @description The skill, as a .tar.gz archive.
       */
      bundle: string;
      /** @description The publisher's Ed25519 signature, in base64. */
      signature: string;
      /** @description Catalogue metadata as JSON: `kind`, `name`, `version` and `description`. */
      manifest_json: string;
    };
    Published: {
      id: components['schemas']['Label'];
      sha256: components['schemas']['Digest'];
      download_url: string;
      /**
       * @description The registry's badge. It says nothing of the signature.
       * @default false
       */
      verified: boolean;
      /**
       * @description `submitted`, `approved`, `rejected` or `quarantined`.
       * @default approved
       */
      status: string;
      /** @default public */
      visibility: string;
      message: string;
      /** @description About its files. An outside registry may give none. */
      warnings?: string[];
    };
    PublisherKey: {
      pubkey_hex: components['schemas']['Digest'];
    };
    QueueDepth: {
      tier: components['schemas']['Tier'];
      held: number;
      queued: number;
      running: number;
    };
    QueueDepthPage: {
      items: components['schemas']['QueueDepth'][];
      nextCursor: string | null;
    };
    Redact: {
      /** @description Fields, such as `args.password` or `data.items.*.ssn`. Without `args.` or `data.`, of both. */
      paths?: string[];
      /** @description Kinds of value, in any text. */
      detect?: ('email' | 'card' | 'phone' | 'ssn')[];
      /** @description RE2 expressions, in any text. */
      patterns?: string[];
    };
    Refusal: {
      id: components['schemas']['Id'];
      tool: string;
      keyId: components['schemas']['Id'];
      keyName: string | null;
      user: string | null;
      session: string | null;
      parentId: components['schemas']['Id'] | null;
      dryRun: boolean;
      createdAt: components['schemas']['Time'];
      /** @constant */
      status: 'refused';
      /** @description Null if the tool was not found. */
      tier: components['schemas']['Tier'] | null;
      /** @description Null if they were over 8 KiB, or the tool's schema had not accepted them. */
      args: components['schemas']['JsonObject'] | null;
      error: components['schemas']['CallError'];
    };
    RefusedCall: {
      id: null;
      tool: string;
      /** @constant */
      status: 'refused';
      error: components['schemas']['CallError'];
    };
    RegisteredKey: {
      pubkey_hex: components['schemas']['Digest'] | null;
    };
    Rehearsal: {
      created: {
        path: string;
        diff?: string;
      }[];
      modified: {
        path: string;
        diff?: string;
      }[];
      deleted: {
        path: string;
        diff?: string;
      }[];
      /** @description Hosts it tried to reach; each was refused. */
      hosts: string[];
      exitCode: number | null;
      /** @description Why this may not be the whole story. */
      incomplete: string | null;
      at: components['schemas']['Time'];
    };
    ReplayWithWarnings: {
      /** @description How many recent calls and refusals were replayed. */
      checked: number;
      /** @description Refusals that could not be, because their arguments were not kept. */
      skipped: number;
      changes: {
        callId: components['schemas']['Id'];
        /** @description The id is that of a refusal, at `/v1/activity/ID`. */
        refused: boolean;
        tool: string;
        at: components['schemas']['Time'];
        before: components['schemas']['PolicyOutcome'];
        after: components['schemas']['PolicyOutcome'];
      }[];
      warnings: components['schemas']['Warnings'];
    };
    Review: {
      /** @description The agent receives it. */
      reason?: string;
    };
    /** @default {} */
    ReviewNotes: {
      notes?: string | null;
    };
    Risk: {
      /** @enum {string} */
      level: 'low' | 'medium' | 'high';
      reasons: string[];
      rehearsal?: components['schemas']['Rehearsal'];
      /** @description The model's guess at its consequences. It never changes the level. */
      prediction?: string;
    };
    /** @enum {string} */
    Role: 'agent' | 'reviewer' | 'admin';
    /** @default {} */
    Rollback: {
      /** @description A digest, its first 8 digits or more, or a version. Default: the one before. */
      to?: components['schemas']['Label'];
    };
    Rule: {
      /** @description A glob of tool names. */
      tool: components['schemas']['Label'];
      /** @description A CEL condition over `args`, `user`, `path`, `key`, `person` and `tool`. */
      when?: string;
      /**
       * @description Without one, the tool's default applies.
       * @enum {string}
       */
      effect?: 'allow' | 'ask' | 'deny';
      /** @description With `ask`: who must approve. */
      approval?: components['schemas']['ApprovalRule'];
      /** @description Shown to the agent and the reviewer. */
      reason?: components['schemas']['Label'];
      /** @description Raises the tool to this tier. */
      tier?: components['schemas']['Tier'];
      /** @description Calls of each matching tool in a rolling hour. */
      perHour?: number;
      /**
       * @description Gives each its own `perHour`. Default: the tenant shares it.
       * @enum {string}
       */
      per?: 'user' | 'key';
      /** @description The only hosts it may reach; empty for none. */
      hosts?: components['schemas']['HostPattern'][];
      /** @description The only `host:port` addresses that a sandboxed call may open with a socket. */
      tcp?: components['schemas']['TcpAddress'][];
      /** @description Secrets whose placeholders `shell` and `python_exec` get as environment variables. */
      secrets?: components['schemas']['SecretName'][];
    };
    Run: {
      id: components['schemas']['Id'];
      tool: string;
      tier: components['schemas']['Tier'];
      status: components['schemas']['CallStatus'];
      /** @description Text for the model. */
      output: string;
      /** @description The structured result. */
      data: unknown;
      /** @description Text to show with the output, such as the fields that stood beside a skill's `data`. */
      note?: string;
      error: components['schemas']['CallError'] | null;
      truncated: boolean;
      /** @description True if the tool itself cut or altered its output, so that no `output.txt` holds the whole. */
      incomplete?: boolean;
      artifacts: components['schemas']['Artifact'][];
      /** @description The hosts it contacted. */
      hosts: string[];
      /** @description For an HTTP tool that got a reply. */
      response?: components['schemas']['HttpResponse'];
      /** @description An MCP tool's content blocks, unless that is one plain text. In place of its bytes, a block has `artifactId`. */
      content?: components['schemas']['JsonObject'][];
      /** @description True if its kernel, browser or MCP server was started again, without the earlier state. */
      restarted?: boolean;
      args: components['schemas']['JsonObject'];
      risk: components['schemas']['Risk'] | null;
      decision: components['schemas']['Decision'];
      approval: {
        url: string;
        expiresAt: components['schemas']['Time'];
        /** @description Its rehearsal or prediction has yet to arrive in `risk`. */
        rehearsing: boolean;
        decidedBy: string | null;
        /** @description The name of the key that decided. */
        decidedByName: string | null;
        decidedAt: components['schemas']['Time'] | null;
        reason: string | null;
        decisions: components['schemas']['ApprovalDecision'][];
        /** @description While it waits for named approvers: how many more, and who is left. */
        needed: {
          count: number;
          from: string[];
        } | null;
        /** @description While it waits for them: why the reader may not approve it. */
        cannotApprove: string | null;
      } | null;
      /** @description Who cancelled it, or the call that made it: `key:ID` or `operator`. */
      cancelledBy: string | null;
      /** @description The name of that key. */
      cancelledByName: string | null;
      keyId: components['schemas']['Id'];
      keyName: string | null;
      user: string | null;
      session: string | null;
      parentId: components['schemas']['Id'] | null;
      /** @description The skill version it is pinned to. */
      skillDigest: string | null;
      dryRun: boolean;
      /** @description True once the policy's `redact` has masked some of what the call stored. */
      redacted: boolean;
      attempt: number;
      createdAt: components['schemas']['Time'];
      startedAt: components['schemas']['Time'] | null;
      finishedAt: components['schemas']['Time'] | null;
      steps: {
        /** @description What the model said. */
        text: string;
        tokens: number;
        calls: {
          id: components['schemas']['Id'] | null;
          tool: string;
          args: unknown;
          status: string;
        }[];
      }[];
    };
    RunRequest: {
      /** @description What the agent should do. */
      prompt: string;
      /** @description Added to its system prompt. */
      instructions?: string;
      /** @description Globs of the tools to offer it. Default: all of the key's. */
      tools?: string[];
      /**
       * @description Turns of the model.
       * @default 20
       */
      maxSteps?: number;
      /**
       * @description Tokens in and out, over all turns.
       * @default 500000
       */
      maxTokens?: number;
      /**
       * @description Time in the model and in tools; waiting for approval is free.
       * @default 600
       */
      maxSeconds?: number;
      user?: components['schemas']['Label'];
      session?: components['schemas']['Label'];
      /** @default 30000 */
      waitMs?: number;
    };
    Schedule: {
      id: components['schemas']['Id'];
      kind: components['schemas']['ScheduleKind'];
      name: string;
      status: components['schemas']['ScheduleStatus'];
      /** @description Its timing, in words. */
      when: string;
      timeZone: string;
      /** @description A reminder's `text`, a task's `tool` and `args`, or what a subscription watches. */
      details: components['schemas']['JsonObject'];
      /** @description The key whose rights it has. */
      keyId: components['schemas']['Id'];
      user: string | null;
      /** @description The skill whose manifest declares it. */
      skill: string | null;
      nextAt: components['schemas']['Time'] | null;
      lastFiredAt: components['schemas']['Time'] | null;
      lastCallId: components['schemas']['Id'] | null;
      /** @description A call that waits for approval, and that the schedule waits for. */
      heldCallId: components['schemas']['Id'] | null;
      lastError: string | null;
      createdAt: components['schemas']['Time'];
    };
    /** @enum {string} */
    ScheduleKind: 'reminder' | 'task' | 'feed' | 'price' | 'cron';
    SchedulePage: {
      items: components['schemas']['Schedule'][];
      nextCursor: string | null;
    };
    /**
     * @description `done` has fired for the last time; `stopped` cannot fire, and `lastError` says why.
     * @enum {string}
     */
    ScheduleStatus: 'active' | 'paused' | 'done' | 'stopped';
    Secret: {
      name: string;
      user: string | null;
      hosts: string[];
      inBody: boolean;
      expose: boolean;
      updatedAt: components['schemas']['Time'];
    };
    SecretCheck: {
      name: components['schemas']['SecretName'];
      /** @default [] */
      hosts?: components['schemas']['HostPattern'][];
    };
    SecretName: string;
    SecretPage: {
      items: components['schemas']['Secret'][];
      nextCursor: string | null;
    };
    SecretWithWarnings: {
      name: string;
      user: string | null;
      hosts: string[];
      inBody: boolean;
      expose: boolean;
      updatedAt: components['schemas']['Time'];
      /** @description It took the place of a stored value. */
      replaced: boolean;
      warnings: components['schemas']['Warnings'];
    };
    ServerLog: {
      user: string | null;
      /** @description The end of what the server printed, with secrets masked. */
      text: string;
      live: boolean;
      lastUsedAt: components['schemas']['Time'];
    };
    ServerLogPage: {
      items: components['schemas']['ServerLog'][];
      nextCursor: string | null;
    };
    SignInLink: {
      /** @description Opens the console signed in, once. */
      url: string;
      expiresAt: components['schemas']['Time'];
    };
    SignInOptions: {
      /** @description Starts a sign-in at the tenant's provider. Null if it has none. */
      url: string | null;
      /** @description The install has several tenants, and at least one has a provider. */
      needsTenant: boolean;
    };
    SignedItem: {
      id: components['schemas']['Label'];
      /** @default skill */
      kind: string;
      name: components['schemas']['Label'];
      version: components['schemas']['Label'];
      /** @default  */
      description: string;
      publisher: components['schemas']['Label'];
      /** @default 0 */
      downloads: number;
      /**
       * @description The registry's badge. It says nothing of the signature.
       * @default false
       */
      verified: boolean;
      /** @default  */
      created_at: string;
      /**
       * @description `submitted`, `approved`, `rejected` or `quarantined`.
       * @default approved
       */
      status: string;
      /** @default public */
      visibility: string;
      /**
       * @description Catalogue metadata. It is not signed.
       * @default {}
       */
      manifest: components['schemas']['JsonObject'];
      /** @default  */
      publisher_pubkey: string;
      sha256: components['schemas']['Digest'];
      /** @default 0 */
      size_bytes: number;
      /** @default  */
      signature_b64: string;
      download_url: string;
    };
    SkillDetail: {
      name: string;
      version: string;
      /** @description Identifies this version by its content. */
      digest: string;
      format: string;
      description: string;
      tools: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
        /** @description Why it cannot be called. */
        unavailable?: string;
      }[];
      /** @description An MCP server's prompts and its requests for resources, by the names that keys and rules use. */
      unlistedTools?: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
      }[];
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The addresses that its code may open with a socket. */
      tcp?: string[];
      warnings: string[];
      brand: {
        name: string;
        icon?: string;
        color?: string;
      } | null;
      categories: string[];
      triggerPhrases: string[];
      permissions: string[];
      /** @description The operator's, offered to every tenant. */
      shared: boolean;
      /** @description Where it was found, if it came from a watched folder. */
      path: string | null;
      enabled: boolean;
      repeatable: boolean;
      /** @description Limited to the hosts and secrets that its files name. */
      confined: boolean;
      /** @description What it asks to run on a schedule. */
      crons: {
        id: string;
        schedule: string;
      }[];
      /** @description Whether its crons are on for this tenant. A shared skill's are off at first. */
      schedules: boolean;
      /** @description Hidden by the tenant's own skill of the same name. */
      shadowed: boolean;
      /** @description What it hides: a path, a shared skill or a built-in tool. */
      shadows: {
        /** @enum {string} */
        kind: 'folder' | 'shared' | 'builtin';
        name: string;
      }[];
      missingSecrets: string[];
      /** @description Secrets that are set, but for other hosts or only for some users. */
      unusableSecrets: {
        name: string;
        reason: string;
      }[];
      /** @description Why its folder no longer loads. This version is the last good one. */
      error: string | null;
      updatedAt: components['schemas']['Time'];
      /** @description By tool name. */
      inputSchemas: {
        [key: string]: components['schemas']['JsonObject'];
      };
    };
    SkillFiles: {
      /** @description By path: text, or `{base64}` for a binary file. */
      files: {
        [key: string]:
          | string
          | {
              /** Format: base64 */
              base64: string;
            };
      };
    };
    SkillList: {
      items: components['schemas']['SkillListing'][];
      nextCursor: string | null;
      /** @description The watched folders that exist; the first wins. */
      folders: string[];
      /** @description What failed to load from them. */
      broken: {
        path: string;
        error: string;
      }[];
    };
    SkillListing: {
      name: string;
      version: string;
      /** @description Identifies this version by its content. */
      digest: string;
      format: string;
      description: string;
      tools: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
        /** @description Why it cannot be called. */
        unavailable?: string;
      }[];
      /** @description An MCP server's prompts and its requests for resources, by the names that keys and rules use. */
      unlistedTools?: {
        name: string;
        tier: components['schemas']['Tier'];
        description: string;
      }[];
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The addresses that its code may open with a socket. */
      tcp?: string[];
      warnings: string[];
      brand: {
        name: string;
        icon?: string;
        color?: string;
      } | null;
      categories: string[];
      triggerPhrases: string[];
      permissions: string[];
      /** @description The operator's, offered to every tenant. */
      shared: boolean;
      /** @description Where it was found, if it came from a watched folder. */
      path: string | null;
      enabled: boolean;
      repeatable: boolean;
      /** @description Limited to the hosts and secrets that its files name. */
      confined: boolean;
      /** @description What it asks to run on a schedule. */
      crons: {
        id: string;
        schedule: string;
      }[];
      /** @description Whether its crons are on for this tenant. A shared skill's are off at first. */
      schedules: boolean;
      /** @description Hidden by the tenant's own skill of the same name. */
      shadowed: boolean;
      /** @description What it hides: a path, a shared skill or a built-in tool. */
      shadows: {
        /** @enum {string} */
        kind: 'folder' | 'shared' | 'builtin';
        name: string;
      }[];
      missingSecrets: string[];
      /** @description Secrets that are set, but for other hosts or only for some users. */
      unusableSecrets: {
        name: string;
        reason: string;
      }[];
      /** @description Why its folder no longer loads. This version is the last good one. */
      error: string | null;
      updatedAt: components['schemas']['Time'];
    };
    SkillPatch: {
      enabled?: boolean;
      /** @description Lets its calls start again after a lost worker. */
      repeatable?: boolean;
      /** @description For a shared skill: runs its crons for this tenant, with the rights of the key that turns them on. */
      schedules?: boolean;
    };
    SkillVersion: {
      digest: string;
      version: string;
      current: boolean;
      createdBy: string;
      createdAt: components['schemas']['Time'];
    };
    SkillVersionPage: {
      items: components['schemas']['SkillVersion'][];
      nextCursor: string | null;
    };
    SourcedCatalog: {
      items: components['schemas']['MarketItem'][];
      total: number;
      kind: string;
      source: string;
      tried: string[];
    };
    Sso: {
      issuer: components['schemas']['Issuer'];
      clientId: components['schemas']['Label'];
      /** @description Accepts JWTs of this audience as bearer tokens. */
      audience?: components['schemas']['Label'];
      /** @description A claim, or a path such as `realm_access.roles`. Default: `groups`. */
      groupsClaim?: components['schemas']['Label'];
      /** @description Asked for beside `openid`. Default: `email`, `profile`, and `groups` if the provider has it. */
      scopes?: string[];
      /** @description The role of each group, or of a verified email. */
      roles: {
        [key: string]: components['schemas']['Role'];
      };
      /** @description For people with the role `agent`. Default: CONTROLLED. */
      maxTier?: components['schemas']['Tier'];
      hasClientSecret: boolean;
      /** @description To register with the provider. */
      redirectUri: string;
      updatedAt: components['schemas']['Time'];
    };
    SsoWithWarnings: {
      issuer: components['schemas']['Issuer'];
      clientId: components['schemas']['Label'];
      /** @description Accepts JWTs of this audience as bearer tokens. */
      audience?: components['schemas']['Label'];
      /** @description A claim, or a path such as `realm_access.roles`. Default: `groups`. */
      groupsClaim?: components['schemas']['Label'];
      /** @description Asked for beside `openid`. Default: `email`, `profile`, and `groups` if the provider has it. */
      scopes?: string[];
      /** @description The role of each group, or of a verified email. */
      roles: {
        [key: string]: components['schemas']['Role'];
      };
      /** @description For people with the role `agent`. Default: CONTROLLED. */
      maxTier?: components['schemas']['Tier'];
      hasClientSecret: boolean;
      /** @description To register with the provider. */
      redirectUri: string;
      updatedAt: components['schemas']['Time'];
      warnings: components['schemas']['Warnings'];
    };
    Stats: {
      total: components['schemas']['CallSummary'];
      series: {
        /** @description Calls that ended. */
        calls: number;
        /** @description Those that failed, timed out or were interrupted. */
        errors: number;
        /** @description Calls that were refused, which `calls` does not include. */
        refused: number;
        /** @description From queueing to the end, to within 10%. */
        p50Ms: number | null;
        p95Ms: number | null;
        at: components['schemas']['Time'];
        byTier: {
          [key: string]: number;
        };
      }[];
      /** @description Busiest first. */
      tools: {
        /** @description Calls that ended. */
        calls: number;
        /** @description Those that failed, timed out or were interrupted. */
        errors: number;
        /** @description Calls that were refused, which `calls` does not include. */
        refused: number;
        /** @description From queueing to the end, to within 10%. */
        p50Ms: number | null;
        p95Ms: number | null;
        tool: string;
        tier: components['schemas']['Tier'];
      }[];
    };
    StreamedEvent: {
      event: string;
      id?: string;
      data: components['schemas']['Event'];
    };
    Submission: {
      id: components['schemas']['Label'];
      /** @default skill */
      kind: string;
      name: components['schemas']['Label'];
      version: components['schemas']['Label'];
      /** @default  */
      description: string;
      publisher: components['schemas']['Label'];
      /** @default 0 */
      downloads: number;
      /**
       * @description The registry's badge. It says nothing of the signature.
       * @default false
       */
      verified: boolean;
      /** @default  */
      created_at: string;
      /**
       * @description `submitted`, `approved`, `rejected` or `quarantined`.
       * @default approved
       */
      status: string;
      /** @default public */
      visibility: string;
      /**
       * @description Catalogue metadata. It is not signed.
       * @default {}
       */
      manifest: components['schemas']['JsonObject'];
      /** @default  */
      publisher_pubkey: string;
      sha256: components['schemas']['Digest'];
      /** @default 0 */
      size_bytes: number;
      /** @default  */
      signature_b64: string;
      download_url: string;
      permissions: string[];
      permission_details: {
        id: string;
        label: string;
        description: string;
        known: boolean;
      }[];
      /** @description The only hosts that its calls can reach. */
      hosts: string[];
      /** @description The only secrets that its calls can use. */
      secrets: components['schemas']['DeclaredSecret'][];
      /** @description The reviewer's. */
      notes: string | null;
    };
    Submissions: {
      items: components['schemas']['Submission'][];
      total: number;
    };
    TcpAddress: string;
    Tenant: {
      id: components['schemas']['Id'];
      slug: string;
      createdAt: components['schemas']['Time'];
      limits: components['schemas']['TenantLimits'];
      /** @description Non-public hosts that the named tools (globs) of this tenant may reach. */
      privateHosts: {
        host: components['schemas']['HostPattern'];
        tools: components['schemas']['Label'][];
      }[];
      /** @description Replaces tier defaults for this tenant, and may loosen them. */
      tiers: components['schemas']['TierOverrides'];
      /** @description Tool name to tier; may lower it. */
      toolTiers: {
        [key: string]: components['schemas']['Tier'];
      };
      /** @description JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`. */
      jwtBindings: {
        issuer: components['schemas']['Issuer'];
        audience: components['schemas']['Label'];
      }[];
    };
    TenantDetail: {
      id: components['schemas']['Id'];
      slug: string;
      createdAt: components['schemas']['Time'];
      limits: components['schemas']['TenantLimits'];
      /** @description Non-public hosts that the named tools (globs) of this tenant may reach. */
      privateHosts: {
        host: components['schemas']['HostPattern'];
        tools: components['schemas']['Label'][];
      }[];
      /** @description Replaces tier defaults for this tenant, and may loosen them. */
      tiers: components['schemas']['TierOverrides'];
      /** @description Tool name to tier; may lower it. */
      toolTiers: {
        [key: string]: components['schemas']['Tier'];
      };
      /** @description JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`. */
      jwtBindings: {
        issuer: components['schemas']['Issuer'];
        audience: components['schemas']['Label'];
      }[];
      /** @description What applies where `limits` is silent. */
      defaultLimits: {
        unfinishedCalls: number;
        warmSandboxes: number;
        workspaceBytes: number;
        diskBytes: number;
        instances: number;
        maxTimeoutMs: number;
      };
    };
    TenantLimits: {
      unfinishedCalls?: number;
      warmSandboxes?: number;
      workspaceBytes?: number;
      diskBytes?: number;
      instances?: number;
      maxTimeoutMs?: number;
    };
    TenantPage: {
      items: components['schemas']['Tenant'][];
      nextCursor: string | null;
    };
    TenantPatch: {
      limits?: components['schemas']['TenantLimits'];
      /** @description Non-public hosts that the named tools (globs) of this tenant may reach. */
      privateHosts?: {
        host: components['schemas']['HostPattern'];
        tools: components['schemas']['Label'][];
      }[];
      /** @description Replaces tier defaults for this tenant, and may loosen them. */
      tiers?: components['schemas']['TierOverrides'];
      /** @description Tool name to tier; may lower it. */
      toolTiers?: {
        [key: string]: components['schemas']['Tier'];
      };
      /** @description JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`. */
      jwtBindings?: {
        issuer: components['schemas']['Issuer'];
        audience: components['schemas']['Label'];
      }[];
    };
    TenantWithWarnings: {
      id: components['schemas']['Id'];
      slug: string;
      createdAt: components['schemas']['Time'];
      limits: components['schemas']['TenantLimits'];
      /** @description Non-public hosts that the named tools (globs) of this tenant may reach. */
      privateHosts: {
        host: components['schemas']['HostPattern'];
        tools: components['schemas']['Label'][];
      }[];
      /** @description Replaces tier defaults for this tenant, and may loosen them. */
      tiers: components['schemas']['TierOverrides'];
      /** @description Tool name to tier; may lower it. */
      toolTiers: {
        [key: string]: components['schemas']['Tier'];
      };
      /** @description JWTs of these issuers and audiences go to this tenant without `Skillyard-Tenant`. */
      jwtBindings: {
        issuer: components['schemas']['Issuer'];
        audience: components['schemas']['Label'];
      }[];
      warnings: components['schemas']['Warnings'];
    };
    TestReport: {
      passed: boolean;
      output: string;
    };
    /** @enum {string} */
    Tier: 'SAFE' | 'MONITORED' | 'CONTROLLED' | 'RESTRICTED' | 'PRIVILEGED';
    TierDefaults: {
      SAFE: components['schemas']['TierRules'];
      MONITORED: components['schemas']['TierRules'];
      CONTROLLED: components['schemas']['TierRules'];
      RESTRICTED: components['schemas']['TierRules'];
      PRIVILEGED: components['schemas']['TierRules'];
    };
    TierOverrides: {
      [key: string]: {
        audited?: boolean;
        riskCheck?: boolean;
        perHour?: number | null;
      };
    };
    TierRules: {
      audited: boolean;
      riskCheck: boolean;
      /** @description Calls in a rolling hour, per tenant and tool. */
      perHour: number | null;
    };
    /** Format: date-time */
    Time: string;
    ToolExport: {
      items: unknown[];
      nextCursor: string | null;
      /** @description Tools whose schema is broken. */
      omitted: {
        name: string;
        reason: string;
      }[];
      /** @description For `wasp`: the call syntax and the items, for a system prompt. */
      prompt?: string;
    };
    ToolListing: {
      name: string;
      description: string;
      tier: components['schemas']['Tier'];
      inputSchema: components['schemas']['JsonObject'];
      outputSchema?: components['schemas']['JsonObject'];
      /** @description Null for a built-in. */
      skill: string | null;
      /** @description Why it cannot be called now. */
      unavailable?: string;
    };
    ToolListingPage: {
      items: components['schemas']['ToolListing'][];
      nextCursor: string | null;
    };
    ToolsReply: components['schemas']['ToolListingPage'] | components['schemas']['ToolExport'];
    Turn: {
      /** @description In the order the model wrote them. */
      calls: (components['schemas']['Call'] | components['schemas']['RefusedCall'])[];
      /** @description To send back to the model. Empty when it called nothing. */
      messages: unknown[];
      /** @description For `wasp`: the reply without its calls. */
      text?: string;
    };
    TurnRequest: {
      /** @description The agent's end user. */
      user?: components['schemas']['Label'];
      /** @description Groups the calls of one conversation. */
      session?: components['schemas']['Label'];
      /** @default 30000 */
      waitMs?: number;
      format: components['schemas']['DialectName'];
      /** @description The model's reply as its provider gave it; for `wasp`, text. */
      message: unknown;
      /** @description Whether results hold images, besides their names. Default: true, but false for `openai` and `wasp`. */
      images?: boolean;
    };
    UpstreamChanges: {
      /** @description Pass it to `accept`, which installs exactly what was shown. */
      digest: string;
      added: unknown[];
      changed: {
        before: unknown;
        after: unknown;
      }[];
      removed: string[];
    };
    WarningList: {
      warnings: components['schemas']['Warnings'];
    };
    /** @description Parts that were accepted, but have no effect as things are. */
    Warnings: string[];
    Webhook: {
      id: components['schemas']['Id'];
      url: string;
      types: string[];
      /** @enum {string} */
      format: 'standard' | 'slack';
      headerNames: string[];
      createdAt: components['schemas']['Time'];
      /** @description Deliveries still being tried, and audit entries still to come. */
      pending: number;
      /** @description The entry that its feed was last told to start at, if any. */
      fromSeq: number | null;
      /** @description The first audit entry that it has not accepted. Null unless it takes `audit.entry`. */
      nextSeq: number | null;
      /** @description Deliveries that were given up. */
      failed: number;
      lastError: string | null;
      /** @description When it last accepted an event or a test. */
      lastDeliveredAt: components['schemas']['Time'] | null;
      /** @description When it answered 410 Gone. Nothing more is sent to it. */
      disabledAt: components['schemas']['Time'] | null;
      warnings: components['schemas']['Warnings'];
    };
    WebhookAttempt: {
      id: components['schemas']['Id'];
      /** @description Sent as `webhook-id`. */
      eventId: string;
      /** @description The event's type, or `webhook.test`. */
      type: string;
      /** @description 1 for the first try of this event. */
      attempt: number;
      at: components['schemas']['Time'];
      durationMs: number;
      /** @description The endpoint's HTTP status, if it answered. */
      status: number | null;
      /** @description Null if it was delivered. */
      error: string | null;
    };
    WebhookAttemptPage: {
      items: components['schemas']['WebhookAttempt'][];
      nextCursor: string | null;
    };
    WebhookPage: {
      items: components['schemas']['Webhook'][];
      nextCursor: string | null;
    };
    WebhookPatch: {
      types?: components['schemas']['Label'][];
      /** @enum {string} */
      format?: 'standard' | 'slack';
      /** @description Replaces all of them. */
      headers?: components['schemas']['Headers'];
      secret?: string;
      /** @description With `audit.entry`: moves the feed to this entry. */
      fromSeq?: number;
    };
    Worker: {
      id: components['schemas']['Id'];
      host: string;
      version: string;
      lanes: components['schemas']['Lane'][];
      tiers: components['schemas']['Tier'][];
      /** @description The runtimes it cannot offer, each with the reason. */
      missing: {
        [key: string]: string;
      };
      /** @description What its sandboxes run on, once it has started one. */
      sandbox?: string;
    };
    WorkerPage: {
      items: components['schemas']['Worker'][];
      nextCursor: string | null;
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
  AgentsController_listAgents: {
    parameters: {
      query?: {
        /** @description The `nextCursor` of the page before. */
        cursor?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AgentPage'];
        };
      };
    };
  };
  AgentsController_createAgent: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewAgent'];
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AgentWithWarnings'];
        };
      };
    };
  };
  AgentsController_updateAgent: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['AgentPatch'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Agent'];
        };
      };
    };
  };
  AppliedController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AppliedItemPage'];
        };
      };
    };
  };
  AppliedController_record: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewAppliedItem'];
      };
    };
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  AppliedController_forget: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewAppliedItem'];
      };
    };
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  AppliedController_compare: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['Comparison'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ComparisonResult'];
        };
      };
    };
  };
  ApprovalsController_approve: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['Review'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Call'];
        };
      };
    };
  };
  ApprovalsController_reject: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['Review'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Call'];
        };
      };
    };
  };
  AuditController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        /** @description Text in the action, actor or details. A page may be short or empty before the last. */
        q?: string;
        /** @description An entry's number. */
        seq?: number;
        action?: string;
        /** @description Such as `key:ID`. */
        actor?: string;
        /** @description An id or email: what they did, also through their grants and keys. */
        person?: string;
        callId?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AuditEntryPage'];
        };
      };
    };
  };
  AuditController_export: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/x-ndjson': components['schemas']['AuditLine'];
        };
      };
    };
  };
  AuditController_exportCsv: {
    parameters: {
      query?: {
        /** @description Text in the action, actor or details. A page may be short or empty before the last. */
        q?: string;
        /** @description An entry's number. */
        seq?: number;
        action?: string;
        /** @description Such as `key:ID`. */
        actor?: string;
        /** @description An id or email: what they did, also through their grants and keys. */
        person?: string;
        callId?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
    };
  };
  AuditController_exportOfTenant: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/x-ndjson': components['schemas']['AuditLine'];
        };
      };
    };
  };
  AuditController_checkpoint: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Checkpoint'];
        };
      };
    };
  };
  AuditController_verify: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['AuditVerdict'];
        };
      };
    };
  };
  SkillsController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SkillList'];
        };
      };
    };
  };
  AuthoringController_install: {
    parameters: {
      query?: {
        /** @description Enables or disables it as it is installed. */
        enabled?: string;
        /** @description Sets whether its calls start again after a lost worker. */
        repeatable?: string;
        /** @description Limits it to the hosts and secrets that its files name. */
        confined?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['SkillFiles'];
        'application/gzip': string;
        'application/zip': string;
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['InstallResult'];
        };
      };
      /** @description Accepted */
      202: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Installation'];
        };
      };
    };
  };
  AuthoringController_installation: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Installation'];
        };
      };
    };
  };
  AuthoringController_check: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['SkillFiles'];
        'application/gzip': string;
        'application/zip': string;
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['InstalledSkill'];
        };
      };
    };
  };
  AuthoringController_test: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['SkillFiles'];
        'application/gzip': string;
        'application/zip': string;
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['TestReport'];
        };
      };
    };
  };
  CallsController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        /** @description Which come first. Default: the newest. */
        order?: 'newest' | 'oldest';
        /** @description Only held calls that the reader may approve. */
        waitingForMe?: boolean;
        tool?: string;
        tier?: 'SAFE' | 'MONITORED' | 'CONTROLLED' | 'RESTRICTED' | 'PRIVILEGED';
        status?:
          | 'awaiting_approval'
          | 'queued'
          | 'running'
          | 'succeeded'
          | 'failed'
          | 'timed_out'
          | 'cancelled'
          | 'rejected'
          | 'interrupted';
        keyId?: string;
        user?: string;
        session?: string;
        parentId?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['CallPage'];
        };
      };
    };
  };
  CallsController_submit: {
    parameters: {
      query?: never;
      header?: {
        /** @description A request repeated with the same key takes effect once. */
        'Idempotency-Key'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['CallRequest'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Call'];
        };
      };
      /** @description Accepted */
      202: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Call'];
        };
      };
    };
  };
  CallsController_get: {
    parameters: {
      query?: {
        waitMs?: number;
      };
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Call'];
        };
      };
    };
  };
  CallsController_cancel: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Call'];
        };
      };
    };
  };
  CallsController_events: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/event-stream': components['schemas']['CallEvent'];
        };
      };
    };
  };
  CallsController_artifact: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
        artifactId: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          '*/*': string;
        };
      };
    };
  };
  ActivityController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        tool?: string;
        tier?: 'SAFE' | 'MONITORED' | 'CONTROLLED' | 'RESTRICTED' | 'PRIVILEGED';
        status?:
          | 'awaiting_approval'
          | 'queued'
          | 'running'
          | 'succeeded'
          | 'failed'
          | 'timed_out'
          | 'cancelled'
          | 'rejected'
          | 'interrupted'
          | 'refused';
        keyId?: string;
        user?: string;
        session?: string;
        parentId?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ActivityPage'];
        };
      };
    };
  };
  ActivityController_exportCsv: {
    parameters: {
      query?: {
        tool?: string;
        tier?: 'SAFE' | 'MONITORED' | 'CONTROLLED' | 'RESTRICTED' | 'PRIVILEGED';
        status?:
          | 'awaiting_approval'
          | 'queued'
          | 'running'
          | 'succeeded'
          | 'failed'
          | 'timed_out'
          | 'cancelled'
          | 'rejected'
          | 'interrupted'
          | 'refused';
        keyId?: string;
        user?: string;
        session?: string;
        parentId?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/csv': string;
        };
      };
    };
  };
  ActivityController_get: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ActivityItem'];
        };
      };
    };
  };
  ConnectorsController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ConnectorPage'];
        };
      };
    };
  };
  ConnectorsController_import: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['ImportRequest'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ImportResult'];
        };
      };
    };
  };
  ConnectorsController_plan: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['ImportRequest'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ImportPlan'];
        };
      };
    };
  };
  ConnectorsController_logs: {
    parameters: {
      query?: {
        user?: string;
      };
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ServerLogPage'];
        };
      };
    };
  };
  ConnectorsController_check: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['UpstreamChanges'];
        };
      };
    };
  };
  ConnectorsController_accept: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['AcceptChanges'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['InstallResult'];
        };
      };
    };
  };
  ConsentController_describe: {
    parameters: {
      query: {
        /** @description From the consent page's address. */
        request: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ConsentRequest'];
        };
      };
    };
  };
  ConsentController_decide: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['Consent'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ConsentResult'];
        };
      };
    };
  };
  ErasureController_deleteUser: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        user: components['schemas']['Label'];
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  TenantsController_get: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['TenantDetail'];
        };
      };
    };
  };
  ErasureController_deleteTenant: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  TenantsController_update: {
    parameters: {
      query?: never;
      header?: {
        /** @description An `ETag`. If the version is another by now, the edit is refused with `stale_edit`. */
        'If-Match'?: string;
        /** @description `*` refuses the edit with `stale_edit` if the thing exists already. */
        'If-None-Match'?: string;
      };
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['TenantPatch'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['TenantWithWarnings'];
        };
      };
    };
  };
  EventsController_read: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        type?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['EventPage'];
          'text/event-stream': components['schemas']['StreamedEvent'];
        };
      };
    };
  };
  FeralKeysController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['FeralKeyList'];
        };
      };
    };
  };
  FeralKeysController_set: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: components['schemas']['SecretName'];
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewFeralKey'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['FeralKeyState'];
        };
      };
    };
  };
  FeralKeysController_remove: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: components['schemas']['SecretName'];
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['FeralKeyState'];
        };
      };
    };
  };
  FeralSkillsController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['FeralSkillList'];
        };
      };
    };
  };
  FeralSkillsController_reload: {
    parameters: {
      query?: {
        skill_id?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['FeralReload'];
        };
      };
    };
  };
  FilesController_get: {
    parameters: {
      query?: {
        /** @description Whose workspace. Without it, the tenant's own. */
        user?: string;
      };
      header?: never;
      path: {
        /** @description Relative to /data. It may hold slashes. */
        path: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          '*/*': string;
        };
      };
    };
  };
  FilesController_put: {
    parameters: {
      query?: {
        /** @description Whose workspace. Without it, the tenant's own. */
        user?: string;
      };
      header?: never;
      path: {
        /** @description Relative to /data. It may hold slashes. */
        path: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/octet-stream': string;
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['FileInfo'];
        };
      };
    };
  };
  FilesController_remove: {
    parameters: {
      query?: {
        /** @description Whose workspace. Without it, the tenant's own. */
        user?: string;
      };
      header?: never;
      path: {
        /** @description Relative to /data. It may hold slashes. */
        path: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  GenerationController_generate: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['GenerationRequest'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['GeneratedDraft'];
        };
      };
    };
  };
  HealthController_alive: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Health'];
        };
      };
    };
  };
  HealthController_ready: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Health'];
        };
      };
    };
  };
  HealthController_workers: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['WorkerPage'];
        };
      };
    };
  };
  KeysController_me: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Identity'];
        };
      };
    };
  };
  KeysController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['KeyPage'];
        };
      };
    };
  };
  KeysController_create: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewKey'];
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['IssuedKeyWithWarnings'];
        };
      };
    };
  };
  KeysController_check: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['KeyCheck'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['WarningList'];
        };
      };
    };
  };
  KeysController_listNames: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['KeyNamePage'];
        };
      };
    };
  };
  KeysController_dependents: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['KeyDependents'];
        };
      };
    };
  };
  KeysController_revoke: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  KeysController_update: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['KeyPatch'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['KeyWithWarnings'];
        };
      };
    };
  };
  MarketplaceController_search: {
    parameters: {
      query?: {
        kind?: string;
        q?: string;
        sort?: 'newest' | 'popular';
        limit?: number;
        offset?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketResults'];
        };
      };
    };
  };
  MarketplaceController_catalog: {
    parameters: {
      query?: {
        kind?: string;
        q?: string;
        sort?: 'newest' | 'popular';
        limit?: number;
        offset?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SourcedCatalog'];
        };
      };
    };
  };
  MarketplaceController_installed: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketSkillList'];
        };
      };
    };
  };
  MarketplaceController_preview: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['MarketChoice'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketPreview'];
        };
      };
    };
  };
  MarketplaceController_install: {
    parameters: {
      query?: {
        /** @description Enables or disables it as it is installed. */
        enabled?: string;
        /** @description Sets whether its calls start again after a lost worker. */
        repeatable?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['MarketChoice'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketInstall'];
        };
      };
    };
  };
  MarketplaceController_update: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['MarketChoice'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketUpdate'];
        };
      };
    };
  };
  MarketplaceController_uninstall: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketSuccess'];
        };
      };
    };
  };
  MarketplaceController_unpin: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        publisher: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketSuccess'];
        };
      };
    };
  };
  MasterKeyController_rotate: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MasterKeyRotation'];
        };
      };
    };
  };
  McpController_stream: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/event-stream': components['schemas']['McpEvent'];
        };
      };
    };
  };
  McpController_handle: {
    parameters: {
      query?: {
        /** @description `search` lists only `search_tools` and `call_tool`; `code` only `search_tools`, `run_code` and `get_call_result`. */
        tools?: 'all' | 'search' | 'code';
        /** @description `original` lists a hosted server's input schemas as it wrote them, which a model provider may refuse. */
        schemas?: 'portable' | 'original';
        /** @description How long a call may take before it is handed back to be collected. */
        waitMs?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['McpMessage'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['McpMessage'];
          'text/event-stream': string;
        };
      };
      /** @description Accepted */
      202: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  McpController_end: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: never;
  };
  ModelController_get: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Model'];
        };
      };
    };
  };
  ModelController_set: {
    parameters: {
      query?: never;
      header?: {
        /** @description An `ETag`. If the version is another by now, the edit is refused with `stale_edit`. */
        'If-Match'?: string;
        /** @description `*` refuses the edit with `stale_edit` if the thing exists already. */
        'If-None-Match'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewModel'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ModelWithWarnings'];
        };
      };
    };
  };
  ModelController_remove: {
    parameters: {
      query?: never;
      header?: {
        /** @description An `ETag`. If the version is another by now, the edit is refused with `stale_edit`. */
        'If-Match'?: string;
        /** @description `*` refuses the edit with `stale_edit` if the thing exists already. */
        'If-None-Match'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  OAuthController_listProviders: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['OAuthProviderPage'];
        };
      };
    };
  };
  OAuthController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['OAuthConnectionPage'];
        };
      };
    };
  };
  OAuthController_start: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: components['schemas']['SecretName'];
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewOAuthLink'];
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['OAuthLink'];
        };
      };
    };
  };
  OAuthController_remove: {
    parameters: {
      query?: {
        user?: string;
      };
      header?: never;
      path: {
        name: components['schemas']['SecretName'];
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  OAuthController_connect: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        token: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Found */
      302: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  OAuthController_clientMetadata: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ClientMetadata'];
        };
      };
    };
  };
  OAuthController_callback: {
    parameters: {
      query: {
        state: string;
        code?: string;
        error?: string;
        iss?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/plain': string;
        };
      };
    };
  };
  PeopleController_provider: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Sso'];
        };
      };
    };
  };
  PeopleController_setProvider: {
    parameters: {
      query?: never;
      header?: {
        /** @description An `ETag`. If the version is another by now, the edit is refused with `stale_edit`. */
        'If-Match'?: string;
        /** @description `*` refuses the edit with `stale_edit` if the thing exists already. */
        'If-None-Match'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewSso'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SsoWithWarnings'];
        };
      };
    };
  };
  PeopleController_removeProvider: {
    parameters: {
      query?: never;
      header?: {
        /** @description An `ETag`. If the version is another by now, the edit is refused with `stale_edit`. */
        'If-Match'?: string;
        /** @description `*` refuses the edit with `stale_edit` if the thing exists already. */
        'If-None-Match'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  PeopleController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['PersonPage'];
        };
      };
    };
  };
  PeopleController_update: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['PersonPatch'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Person'];
        };
      };
    };
  };
  PolicyController_current: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['PolicyVersionWithWarnings'];
        };
      };
    };
  };
  PolicyController_save: {
    parameters: {
      query?: never;
      header?: {
        /** @description An `ETag`. If the version is another by now, the edit is refused with `stale_edit`. */
        'If-Match'?: string;
        /** @description `*` refuses the edit with `stale_edit` if the thing exists already. */
        'If-None-Match'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['PolicyDraft'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          /** @description The version, for `If-Match`. */
          ETag?: string;
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['PolicyVersionWithWarnings'];
        };
      };
    };
  };
  PolicyController_defaults: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['TierDefaults'];
        };
      };
    };
  };
  PolicyController_versions: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['PolicyVersionPage'];
        };
      };
    };
  };
  PolicyController_replay: {
    parameters: {
      query?: {
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['PolicyDraft'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ReplayWithWarnings'];
        };
      };
    };
  };
  RegistryController_catalog: {
    parameters: {
      query?: {
        kind?: string;
        q?: string;
        sort?: 'newest' | 'popular';
        limit?: number;
        offset?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['MarketCatalog'];
        };
      };
    };
  };
  RegistryController_item: {
    parameters: {
      query?: {
        kind?: string;
        version?: string;
      };
      header?: never;
      path: {
        ref: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SignedItem'];
        };
      };
    };
  };
  RegistryController_blob: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        sha256: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/gzip': string;
        };
      };
    };
  };
  RegistryController_registerKey: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewPublisherKey'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['PublisherKey'];
        };
      };
    };
  };
  RegistryController_registeredKey: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['RegisteredKey'];
        };
      };
    };
  };
  RegistryController_publish: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'multipart/form-data': components['schemas']['PublicationForm'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Published'];
        };
      };
    };
  };
  RegistryController_submissions: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Submissions'];
        };
      };
    };
  };
  RegistryController_queue: {
    parameters: {
      query?: {
        status?: 'submitted' | 'approved' | 'rejected' | 'quarantined';
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Submissions'];
        };
      };
    };
  };
  RegistryController_approve: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['ReviewNotes'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Submission'];
        };
      };
    };
  };
  RegistryController_reject: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['ReviewNotes'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Submission'];
        };
      };
    };
  };
  RegistryController_quarantine: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['ReviewNotes'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Submission'];
        };
      };
    };
  };
  ReviewController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['DraftPage'];
        };
      };
    };
  };
  ReviewController_keep: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['KeepProgram'];
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Draft'];
        };
      };
    };
  };
  ReviewController_get: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['DraftDetail'];
        };
      };
    };
  };
  ReviewController_pending: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['PendingDrafts'];
        };
      };
    };
  };
  ReviewController_approve: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['DraftChoice'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['DraftDecision'];
        };
      };
    };
  };
  ReviewController_reject: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['DraftChoice'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['DraftDecision'];
        };
      };
    };
  };
  RunsController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        /** @description Which come first. Default: the newest. */
        order?: 'newest' | 'oldest';
        /** @description Only held calls that the reader may approve. */
        waitingForMe?: boolean;
        tier?: 'SAFE' | 'MONITORED' | 'CONTROLLED' | 'RESTRICTED' | 'PRIVILEGED';
        status?:
          | 'awaiting_approval'
          | 'queued'
          | 'running'
          | 'succeeded'
          | 'failed'
          | 'timed_out'
          | 'cancelled'
          | 'rejected'
          | 'interrupted';
        keyId?: string;
        user?: string;
        session?: string;
        parentId?: string;
        since?: string;
        until?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['CallPage'];
        };
      };
    };
  };
  RunsController_start: {
    parameters: {
      query?: never;
      header?: {
        /** @description A request repeated with the same key takes effect once. */
        'Idempotency-Key'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['RunRequest'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Run'];
        };
      };
      /** @description Accepted */
      202: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Run'];
        };
      };
    };
  };
  RunsController_get: {
    parameters: {
      query?: {
        waitMs?: number;
      };
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Run'];
        };
      };
    };
  };
  RunsController_events: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'text/event-stream': components['schemas']['CallEvent'];
        };
      };
    };
  };
  RunsController_cancel: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Call'];
        };
      };
    };
  };
  InstancesController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        kind?: 'kernel' | 'browser' | 'mcp';
        user?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['InstancePage'];
        };
      };
    };
  };
  InstancesController_end: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SchedulesController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        kind?: 'reminder' | 'task' | 'feed' | 'price' | 'cron';
        /** @description `done` has fired for the last time; `stopped` cannot fire, and `lastError` says why. */
        status?: 'active' | 'paused' | 'done' | 'stopped';
        user?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SchedulePage'];
        };
      };
    };
  };
  SchedulesController_create: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewSchedule'];
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['CreatedSchedule'];
        };
      };
    };
  };
  SchedulesController_get: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Schedule'];
        };
      };
    };
  };
  SchedulesController_remove: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SchedulesController_pause: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Schedule'];
        };
      };
    };
  };
  SchedulesController_resume: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Schedule'];
        };
      };
    };
  };
  SecretsController_set: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: components['schemas']['SecretName'];
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewSecret'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SecretWithWarnings'];
        };
      };
    };
  };
  SecretsController_remove: {
    parameters: {
      query?: {
        user?: string;
      };
      header?: never;
      path: {
        name: components['schemas']['SecretName'];
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SecretsController_check: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['SecretCheck'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['WarningList'];
        };
      };
    };
  };
  SecretsController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SecretPage'];
        };
      };
    };
  };
  SessionsController_open: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SessionsController_close: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SessionsController_link: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SignInLink'];
        };
      };
    };
  };
  SessionsController_redeem: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['LinkToken'];
      };
    };
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SessionsController_login: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['LoginCode'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Login'];
        };
      };
    };
  };
  SkillsController_get: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SkillDetail'];
        };
      };
    };
  };
  SkillsController_remove: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SkillsController_update: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['SkillPatch'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SkillDetail'];
        };
      };
    };
  };
  SkillsController_rollBack: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['Rollback'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SkillDetail'];
        };
      };
    };
  };
  SkillsController_versions: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SkillVersionPage'];
        };
      };
    };
  };
  SkillsController_files: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        name: string;
        digest: components['schemas']['Digest'];
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SkillFiles'];
        };
      };
    };
  };
  SsoSignInController_options: {
    parameters: {
      query?: {
        /** @description Its slug. Not needed if the install has one tenant. */
        tenant?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['SignInOptions'];
        };
      };
    };
  };
  SsoSignInController_start: {
    parameters: {
      query?: {
        /** @description The page to return to. */
        next?: string;
        /** @description Of a program that waits on 127.0.0.1. */
        port?: number;
        /** @description With `port`: the SHA-256 of the program's verifier, in base64url. */
        challenge?: string;
      };
      header?: never;
      path: {
        tenant: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Found */
      302: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  SsoSignInController_callback: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        tenant: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Found */
      302: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  StatsController_calls: {
    parameters: {
      query?: {
        range?: '1h' | '24h' | '7d';
        tier?: 'SAFE' | 'MONITORED' | 'CONTROLLED' | 'RESTRICTED' | 'PRIVILEGED';
        tool?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Stats'];
        };
      };
    };
  };
  StatsController_queues: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['QueueDepthPage'];
        };
      };
    };
  };
  StatsController_limits: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['LimitUsePage'];
        };
      };
    };
  };
  TenantsController_list: {
    parameters: {
      query?: {
        /** @description The `nextCursor` of the page before. */
        cursor?: string;
        limit?: number;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['TenantPage'];
        };
      };
    };
  };
  TenantsController_create: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewTenant'];
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['CreatedTenant'];
        };
      };
    };
  };
  TenantsController_issueAdminKey: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['IssuedKey'];
        };
      };
    };
  };
  ToolsController_list: {
    parameters: {
      query?: {
        cursor?: string;
        limit?: number;
        /** @description Words to search for; the best match comes first. */
        q?: string;
        /** @description Gives the items in that provider's shape, or for `typescript` as `{name, declaration}`. */
        format?: 'openai' | 'openai-responses' | 'anthropic' | 'gemini' | 'wasp' | 'typescript';
        /** @description With `format`: also lists `get_call_result`. */
        collect?: string;
      };
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['ToolsReply'];
        };
      };
    };
  };
  TurnsController_run: {
    parameters: {
      query?: never;
      header?: {
        /** @description A request repeated with the same key takes effect once. */
        'Idempotency-Key'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['TurnRequest'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Turn'];
        };
      };
    };
  };
  WebhooksController_list: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['WebhookPage'];
        };
      };
    };
  };
  WebhooksController_create: {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['NewWebhook'];
      };
    };
    responses: {
      /** @description Created */
      201: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['CreatedWebhook'];
        };
      };
    };
  };
  WebhooksController_deliveries: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['WebhookAttemptPage'];
        };
      };
    };
  };
  WebhooksController_test: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['WebhookAttempt'];
        };
      };
    };
  };
  WebhooksController_remove: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description No Content */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
    };
  };
  WebhooksController_update: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        id: string;
      };
      cookie?: never;
    };
    requestBody: {
      content: {
        'application/json': components['schemas']['WebhookPatch'];
      };
    };
    responses: {
      /** @description OK */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': components['schemas']['Webhook'];
        };
      };
    };
  };
}
