"""An MQTT 3.1.1 broker inside this process, on loopback. It is for the demo, not for a mine."""

import asyncio
import logging
import socket
import threading

from amqtt.broker import Broker

from pitwatch.errors import UserError

HOST = "127.0.0.1"


def start_broker(port: int) -> int:
    """Returns the port; 0 takes a free one. The broker ends when the process does."""
    try:
        with socket.create_server((HOST, port)) as probe:
            port = int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise UserError(f"Port {port} cannot be used ({error}); choose another") from None
    for name in ("amqtt", "transitions", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }

    async def start() -> None:
        await Broker(config).start()

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    asyncio.run_coroutine_threadsafe(start(), loop).result()
    return port
