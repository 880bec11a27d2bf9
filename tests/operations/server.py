"""Lineal's part of an API server as a process of its own: `python -m tests.operations.server PORT`."""

import sys

import uvicorn
from fastapi import FastAPI

from lineal.api.app import create_api
from lineal.api.dependencies import no_user
from lineal.ingest import background
from lineal.settings import Settings
from lineal.store.database import StoreKeeper
from lineal.store.location import located

if __name__ == "__main__":
    background.POLL_SECONDS = background.RETRY_SECONDS = 0.1
    open_store = StoreKeeper(located(Settings.load()))
    host = FastAPI()
    host.mount("/lineal", create_api(open_store, no_user))
    background.ingest_in_background(open_store)
    uvicorn.run(host, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
