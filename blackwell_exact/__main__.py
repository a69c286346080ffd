from blackwell_exact.cli.main import main

main()
