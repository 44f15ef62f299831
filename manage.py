#!/usr/bin/env python3
from crawladmin.management.main import main

if __name__ == "__main__":
    main()
