from resus.cli.main import main

main()
