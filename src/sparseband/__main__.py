from sparseband.cli import main

main()
