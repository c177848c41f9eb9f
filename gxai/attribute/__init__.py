"""Attribution methods, their registry and the driver that runs them."""
