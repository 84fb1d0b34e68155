from boardlearn.cli import main

main()
