module walker
  implicit none
  integer :: taken = 0
contains
  subroutine advance()
    taken = taken + 1
  end subroutine
end module

program steps
  use walker
  implicit none
  integer :: i
  do i = 1, 5
    call advance()
  end do
  print '(a, i0)', 'taken: ', taken
end program
