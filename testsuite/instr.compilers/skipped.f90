! Prints what a function of each kind of result returns.
module results
  implicit none
  type :: pair
    integer :: a, b
  end type
contains
  integer function number()
    number = 7
    call work()
  end function

  logical function truth()
    truth = .true.
    call work()
  end function

  complex function point()
    point = (1, 2)
    call work()
  end function

  type(pair) function both()
    both = pair(1, 2)
    call work()
  end function

  function word(n)
    integer :: n
    character(len=n) :: word
    word = repeat('w', n)
  end function

  function words(n)
    integer :: n
    character(len=2) :: words(n)
    words = 'ab'
  end function

  function grid(n) result(cells)
    integer :: n, cells(2:n + 1, n)
    cells = 5
  end function

  subroutine work()
    flush (6)
  end subroutine
end module

program show
  use results
  implicit none
  integer :: table(4, 3) = 9, n, none(0, 0)
  logical :: yes
  complex :: z
  type(pair) :: two
  character(len=2) :: list(2) = '--'
  n = number()
  yes = truth()
  z = point()
  two = both()
  list = words(2)
  table(1:3:2, 2:3) = grid(2)
  none = grid(0)
  print '(i0, l2, 4i2, 1x, 4a, 1x, 12i1)', n, yes, int(z%re), int(z%im), two, '['//word(3), list, ']', table
end program
