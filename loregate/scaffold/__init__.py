"""Making a wiki, upgrading it, adopting a vault and exporting one."""
