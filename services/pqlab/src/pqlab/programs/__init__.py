"""Name servers, resolvers and deliveries that are other people's programs. Each is described by a YAML file."""
