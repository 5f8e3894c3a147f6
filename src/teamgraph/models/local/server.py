"""The program that runs llama.cpp: reads its settings, prints its address, and lives until its input closes.

In a process of its own, llama.cpp's logs and aborts stay out of the user's program.
"""

import json
import os
import signal
import sys


def main() -> None:
    # Ctrl-C is for the parent, which may well carry on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    settings = json.loads(sys.stdin.readline())
    with os.fdopen(os.dup(1), "w") as parent:
        os.dup2(2, 1)
        import xllamacpp  # type: ignore[import-untyped]

        params = xllamacpp.CommonParams()
        params.model.path = settings["path"]
        params.n_ctx = settings["context_window"]
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
        params.cpuparams.poll = params.cpuparams_batch.poll = 0
        params.verbosity = 1
        params.warmup = False
        params.prefill_assistant = False

        # One call at a time, since batching makes a reply depend on its neighbours. The prompts of agents
        # that take turns wait in memory; with no similarity threshold, every call looks there.
        params.n_parallel = 1
        params.cache_ram_mib = 1024
        params.slot_prompt_similarity = 0
        # A cancelled call is noticed between batches.
        params.n_batch = params.n_ubatch = 128

        params.hostnames = ["127.0.0.1"]
        params.port = 0
        params.api_keys = [settings["key"]]
        params.cors_origins = ""
        params.cors_credentials = params.ui = params.endpoint_slots = False
        params.n_threads_http = 4
        params.offline = True

        server = xllamacpp.Server(params)
        print(server.listening_address, file=parent)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
