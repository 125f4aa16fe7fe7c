from sedlib.cli import main

main()
