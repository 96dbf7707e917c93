import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.databases import one_database

ROOT = Path(__file__).parent.parent


@one_database
def test_the_image_s_health_check_asks_no_proxy(server):
    [command] = re.findall(r"^ +CMD (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    # Taken for a proxy, the server would be asked for a path that it does not have.
    environment |= {"SPARSEBAND_PORT": str(server.settings["port"]), "http_proxy": server.url}
    subprocess.run([sys.executable, *json.loads(command)[1:]], env=environment, check=True)
