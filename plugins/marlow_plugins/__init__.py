"""The built-in plugins. They use `marlow.api` alone, as any other plugin would."""
