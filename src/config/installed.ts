import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where clients keep their MCP settings, for this user and in this directory. */
function usualPlaces(): string[] {
  const [{ platform, env }, home] = [process, homedir()];
  const on = (windows: string, mac: string, other: string): string =>
    platform === 'win32' ? windows : platform === 'darwin' ? mac : other;
  const config = env.XDG_CONFIG_HOME ?? join(home, '.config');
  const apps = on(
    env.APPDATA ?? join(home, 'AppData', 'Roaming'),
    join(home, 'Library', 'Application Support'),
    config,
  );
  const clineData = env.CLINE_DATA_DIR ?? join(env.CLINE_DIR ?? join(home, '.cline'), 'data');
  const packagedClaude = join(
    env.LOCALAPPDATA ?? home,
    'Packages',
    'Claude_pzs8sxrjxfjjc',
    'LocalCache',
    'Roaming',
    'Claude',
  );
  const profiles = join(apps, 'Code', 'User', 'profiles');
  return [
    env.CLINE_MCP_SETTINGS_PATH ?? join(clineData, 'settings', 'cline_mcp_settings.json'),
    join(apps, 'Code', 'User', 'globalStorage', 'saoudrizwan.claude-dev', 'settings', 'cline_mcp_settings.json'),
    join(env.CLAUDE_CONFIG_DIR ?? home, '.claude.json'),
    join(apps, 'Claude', 'claude_desktop_config.json'),
    join(packagedClaude, 'claude_desktop_config.json'),
    join(home, '.cursor', 'mcp.json'),
    join(apps, 'Code', 'User', 'mcp.json'),
    ...(existsSync(profiles) ? readdirSync(profiles) : []).map((profile) => join(profiles, profile, 'mcp.json')),
    join(home, 'Documents', 'Cline', 'MCP', 'cline_mcp_settings.json'),
    join(home, '.codeium', 'windsurf', 'mcp_config.json'),
    join(config, 'devin', 'mcp_config.json'),
    join(env.GEMINI_CLI_HOME ?? home, '.gemini', 'settings.json'),
    join(
      on(
        join(env.ProgramData ?? 'C:\\ProgramData', 'gemini-cli'),
        '/Library/Application Support/GeminiCli',
        '/etc/gemini-cli',
      ),
      'settings.json',
    ),
    join(env.CODEX_HOME ?? join(home, '.codex'), 'config.toml'),
    join(platform === 'win32' ? join(apps, 'Zed') : join(config, 'zed'), 'settings.json'),
    '.mcp.json',
    ...[
      ['.cursor', 'mcp.json'],
      ['.vscode', 'mcp.json'],
      ['.devin', 'mcp_config.json'],
      ['.gemini', 'settings.json'],
      ['.codex', 'config.toml'],
      ['.zed', 'settings.json'],
    ].map((parts) => join(...parts)),
  ];
}

/** In the home directory, a user's file and a project's are the same one. */
export const installedSettings = (): string[] => [
  ...new Map(
    usualPlaces()
      .filter(existsSync)
      .map((path) => [resolve(path), path]),
  ).values(),
];
