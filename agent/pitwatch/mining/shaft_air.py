"""How air warms on its way down a shaft."""

_GRAVITY = 9.81  # m/s²
_AIR_HEAT_CAPACITY = 1005  # J/(kg·K)


def autocompression_c(depth_m: float) -> float:
    """The warming of dry air by its own descent. A wet shaft warms it less."""
    return _GRAVITY * depth_m / _AIR_HEAT_CAPACITY
