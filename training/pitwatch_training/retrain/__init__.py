"""Learn each of a site's models from its history, and judge the result against the present one."""
