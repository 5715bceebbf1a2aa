using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [
    (name = "main", worker = .worker),
    # `--directory-path state=FOLDER` says where.
    (name = "state", disk = (writable = true)),
  ],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
);

const worker :Workerd.Worker = (
  modules = [(name = "worker.mjs", esModule = embed "worker.mjs")],
  compatibilityDate = "2026-01-01",
  bindings = [(name = "APP", durableObjectNamespace = "App")],
  durableObjectNamespaces = [(className = "App", uniqueKey = "bench", enableSql = true)],
  durableObjectStorage = (localDisk = "state"),
);
