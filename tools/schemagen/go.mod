module kubedelta/tools/schemagen

go 1.24.0
