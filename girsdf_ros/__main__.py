from girsdf_ros.cli.main import main

main()
