       01  ADDRESS-RECORD.
           05  ADDRESS-KEY.
               10  PERSON-ID            PIC 9(9).
               10  ADDRESS-NO           PIC 9.
           05  STREET                   PIC X(30).
           05  POSTAL-CODE              PIC 9(5).
           05  CITY                     PIC X(25).
