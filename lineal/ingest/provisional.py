"""Names the server that an observation is about, for a sender that could not ask the store."""

import json
import re

from lineal.emit import encode
from lineal.ingest.parsing import parse_observation
from lineal.model import identity
from lineal.model.observation import Observation
from lineal.store.database import Store
from lineal.store.lookup import known_instances

_PROJECT_KEY = re.compile(r"[^@]*@(?P<instance>\w+://\?)/(?P<database>[^.]*)\.")


def with_named_instance(store: Store, observation: Observation) -> Observation:
    """Moves a project from its provisional instance to the only known one that holds its database."""
    key = observation.scope.key
    if not (project := _PROJECT_KEY.match(key)):
        return observation
    provisional = project["instance"]
    known = known_instances(store, identity.platform_of(provisional), project["database"])
    if len(known) != 1:
        return observation
    # A quote inside a string is escaped, so only fields can match.
    before, after = (f'"instance":{json.dumps(each)}'.encode() for each in (provisional, known[0]))
    named = parse_observation(encode(observation).replace(before, after))
    named.scope.key, named.scope.replaces = key.replace(provisional, known[0], 1), key
    return named
