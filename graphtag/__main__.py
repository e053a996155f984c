from graphtag.cli import main

main()
