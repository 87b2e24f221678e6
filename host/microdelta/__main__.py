from microdelta.cli import main

main(prog_name="microdelta")
