"""The sections by which an officer describes the mine, rather than its sensors one by one."""
