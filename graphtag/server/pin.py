"""Print jars.txt for `jars.ENDPOINT`. Run `python -m graphtag.server.pin` after changing Neo4j's version."""

from jgo.maven import MavenContext
from jgo.parse import Endpoint

from graphtag.download import digest
from graphtag.server.jars import ENDPOINT


def main() -> None:
    """Resolve the dependencies with jgo, and print each jar's digest and Maven coordinates."""
    context = MavenContext()
    roots = [context.create_dependency(coordinate) for coordinate in Endpoint.parse(ENDPOINT).coordinates]
    direct, transitive = context.resolver.resolve(roots)
    artifacts = [dependency.artifact for dependency in direct + transitive]
    for jar in sorted(artifacts, key=str):
        if jar.packaging == "jar":
            names = filter(None, [jar.groupId, jar.artifactId, jar.version, jar.classifier])
            print(digest(jar.resolve()), *names)


if __name__ == "__main__":
    main()
