from insuray.cli.app import main

main()
