"""Name servers and stock resolvers. Each is a YAML file in this folder, whose texts are Jinja templates."""
